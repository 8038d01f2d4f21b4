package backbone

import (
	"context"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/alsp/alsp/internal/path/backbone/natstest"
	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/internal/wire"
)

func TestDistantServerNeedsTLSOrConsent(t *testing.T) {
	for _, c := range []struct {
		urls          string
		insecure, tls bool
	}{
		{"nats://127.0.0.1,nats://localhost:4223,nats://[::1]", false, false},
		{"nats://127.0.0.1,nats://nats.example", false, true},
		{"nats://nats.example", true, false},
	} {
		a, err := parse(strings.Split(c.urls, ","), keys.Security{Insecure: c.insecure})
		var options nats.Options
		for _, option := range a.access {
			_ = option(&options)
		}
		if err != nil || options.Secure != c.tls {
			t.Fatalf("%+v: TLS is %v (%v)", c, options.Secure, err)
		}
		if control := options.CustomDialer.(*net.Dialer).Control; !c.tls && (control("tcp", "192.0.2.1:4222", nil) == nil) != c.insecure {
			t.Errorf("%+v: the rule does not hold for servers that the cluster tells of", c)
		}
	}
}

func FuzzPasswordIsNotShown(f *testing.F) {
	f.Add("", "")
	f.Add("12/", "?#%")
	f.Fuzz(func(t *testing.T, before, after string) {
		a, err := parse([]string{"nats://ann:" + before + "hunter2" + after + "@127.0.0.1"}, keys.Security{})
		if err != nil && strings.Contains(err.Error(), "hunter2") || strings.Contains(a.String(), "hunter2") {
			t.Error(a, err)
		}
	})
}

func FuzzMessagesAreNoEvidenceOfAnEnd(f *testing.F) {
	url := natstest.Start(f, server.Options{}).ClientURL()
	b, err := New(Options{
		URLs: []string{url}, Site: Site{ID: 5}, Grace: forgetAfter, Logger: slog.New(slog.DiscardHandler),
		Linked: func(conn net.Conn, _ wire.NodeID) { _ = conn.Close() }, Changed: func(View) {},
	})
	if err != nil || b.Connect(f.Context()) != nil {
		f.Fatal("no connection", err)
	}
	defer b.close()
	beacon := wire.Buffer(nil).Fixed(1).Text("server").Uint(7)
	f.Add("5.1", appendHead(nil, messageData, 1, 0))
	f.Add("all.9", []byte(beacon))
	f.Add("5.0.census", []byte(`{"data":{"connections":[{"name":"alsp.default.9.1"}]}}`))
	f.Add("5.1.inquest", []byte(`{"data":{"server_id":"server","connections":[{"cid":7,"reason":"Client Closed"}]}}`))
	f.Fuzz(func(t *testing.T, subject string, data []byte) {
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		b.ctx, b.Ended = ended, func(wire.NodeID, string) { t.Error("a site ended within its grace time") }
		b.tick()
		b.receive(&nats.Msg{Subject: b.prefix + "all.1", Data: beacon})
		b.receive(&nats.Msg{Subject: b.prefix + subject, Data: data})
		b.running.Wait()
		clear(b.peers)
		for len(b.calls) > 0 {
			<-b.calls
		}
	})
}
