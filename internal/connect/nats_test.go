package connect_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/alsp/alsp/internal/abe"
	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/path/backbone/natstest"
	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

func TestOnlyTrafficForAnotherSiteCrossesNATS(t *testing.T) {
	t.Parallel()
	broker := natstest.Start(t, server.Options{})
	here, there, aside := startABE(t, anyPort, broker.ClientURL()), startABE(t, anyPort, broker.ClientURL()), startABE(t, anyPort, broker.ClientURL())
	g := assemble(t, 5, []string{here.URL()}, []string{here.URL()}, []string{there.URL()}, []string{there.URL()}, []string{aside.URL()})
	const size = 4 << 20
	g[0].send(size, wire.Urgent, g[1])
	g[0].send(size, wire.Urgent, g[2], g[3])
	g.settle()
	counters, err := broker.Varz(nil)
	if err != nil || counters.InBytes < size || counters.InBytes > size*5/4 || trunkBytes(aside) > 10_000 {
		t.Errorf("NATS took %d bytes, and a site that wanted none %d (%v)", counters.InBytes, trunkBytes(aside), err)
	}
}

func TestStreamsSurviveTheLossOfNATSServers(t *testing.T) {
	t.Parallel()
	nodes := natstest.Cluster(t)
	g := assemble(t, 4, []string{nodes[0].ClientURL()}, []string{nodes[1].ClientURL()}, []string{startABE(t, anyPort, nodes[0].ClientURL()).URL()})
	random := rand.New(rand.NewPCG(11, 12))
	for _, node := range nodes[:2] {
		g.chatter(random, 200)
		node.Shutdown()
		g.chatter(random, 200)
		g.settle()
	}
	g.noneDown()
	nodes[2].Shutdown()
	g.until("health", func() bool { return strings.Contains(g[0].Health(), "no connection to "+nodes[0].ClientURL()) })
}

func TestMemberOnNATSHearsOfADepartureThatItMissed(t *testing.T) {
	t.Parallel()
	broker := natstest.Start(t, server.Options{})
	site := startWith(t, abe.Options{Listen: anyPort, Peers: []string{broker.ClientURL()}, Grace: time.Minute})
	c, url := newCable(t, broker.ClientURL())
	g := assemble(t, 2, []string{url}, []string{site.URL()})
	c.unplugged.Lock()
	_ = (<-c.conns).Close()
	_ = g[1].Close()
	c.unplugged.Unlock()
	g[:1].until("the departure", func() bool { return g[0].down[g[1].ID()] == stream.Closed })
}

func TestDeadABEOnNATSIsNamed(t *testing.T) {
	t.Parallel()
	broker := natstest.Start(t, server.Options{}).ClientURL()
	c, url := newCable(t, broker)
	here, dead := startABE(t, anyPort, broker).URL(), startABE(t, anyPort, url).URL()
	g := assemble(t, 2, []string{here}, []string{dead})
	c.unplugged.Lock()
	defer c.unplugged.Unlock()
	_ = (<-c.conns).Close()
	visitor := visit(t, "test", here)
	if (group{g[0], visitor}).until("ready", func() bool { return visitor.ready }); !reports(dead)(visitor) {
		t.Errorf("the visitor is told %q", visitor.Health())
	}
	group{visit(t, "test", broker)}.each("named on NATS", reports(dead))
}

func TestStoppedABEIsNamedByASiteThatNeverMetIt(t *testing.T) {
	t.Parallel()
	broker := natstest.Start(t, server.Options{}).ClientURL()
	f := newFreezer(t, broker)
	stopped := startABE(t, anyPort, f.url).URL()
	assemble(t, 1, []string{stopped})
	f.Lock()
	defer f.Unlock()
	group{visit(t, "test", broker), open(t, "test", broker)}.each("named", reports("no answer from the ABE "+stopped))
}

func TestNewsOfABreakAndOfItsEndCrossesNATS(t *testing.T) {
	t.Parallel()
	broker := natstest.Start(t, server.Options{}).ClientURL()
	c, url := newCable(t, startABE(t, anyPort, broker).URL())
	leaf := startABE(t, anyPort, url).URL()
	g := assemble(t, 2, []string{broker}, []string{leaf})
	c.unplugged.Lock()
	_ = (<-c.conns).Close()
	g.until("named", func() bool { return reports(leaf)(g[0]) })
	g = append(g, visit(t, "test", broker))
	g.until("named to a visitor", func() bool { return reports(leaf)(g[2]) })
	c.unplugged.Unlock()
	g.each("mended", healthy)
}

func TestNewcomerOnNATSIsNotSentThePast(t *testing.T) {
	t.Parallel()
	broker := natstest.Start(t, server.Options{})
	site := startABE(t, anyPort, broker.ClientURL())
	stayer := assemble(t, 1, []string{site.URL()})
	const leavers = 500
	for range leavers {
		_ = open(t, "test", site.URL()).Close()
	}
	newcomer := open(t, "test", broker.ClientURL())
	append(stayer, newcomer).until("ready", func() bool { return newcomer.ready })
	if counters, err := broker.Varz(nil); err != nil || counters.InBytes > leavers*24 {
		t.Errorf("NATS took %d bytes for one join (%v)", counters.InBytes, err)
	}
}

func TestSpacesAreApart(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, server.Options{}).ClientURL()
	g := group{open(t, "test", url+"/one"), open(t, "test", url+"/one"), open(t, "test", url+"/two")}
	g.each("ready", func(m *member) bool { return m.ready })
	if len(g[0].peers) != 1 || len(g[2].peers) != 0 {
		t.Errorf("peers: %v and %v", g[0].peers, g[2].peers)
	}
}

func tryNATS(t *testing.T, urls ...string) error {
	node, err := connect.Open(t.Context(), connect.Options{URLs: urls, Logger: silent})
	if err == nil {
		_ = node.Close()
	}
	return err
}

func TestNATSCredentials(t *testing.T) {
	key, seed := newKey(t), filepath.Join(t.TempDir(), "seed")
	secured, _ := keys.Load(key)
	user, _ := nkeys.CreateUser()
	public, _ := user.PublicKey()
	secret, _ := user.Seed()
	if err := os.WriteFile(seed, secret, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		options server.Options
		env     map[string]string
	}{
		"password": {server.Options{Username: "ann", Password: "hunter2"}, map[string]string{"NATS_USER": "ann", "NATS_PASSWORD": "hunter2"}},
		"token":    {server.Options{Authorization: "hunter2"}, map[string]string{"NATS_TOKEN": "hunter2"}},
		"nkey":     {server.Options{Nkeys: []*server.NkeyUser{{Nkey: public}}}, map[string]string{"NATS_NKEY": seed}},
		"tls":      {server.Options{TLSConfig: secured, TLSVerify: true, TLSTimeout: 10}, map[string]string{"NATS_CA": key, "NATS_CERT": key}},
	} {
		t.Run(name, func(t *testing.T) {
			url := "nats://" + natstest.Start(t, c.options).Addr().String()
			if err := tryNATS(t, url); err == nil || !strings.Contains(err.Error(), "credentials") && !strings.Contains(err.Error(), "NATS_CA") {
				t.Errorf("with none: %v", err)
			}
			for name, value := range c.env {
				t.Setenv(name, value)
			}
			if err := tryNATS(t, url); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestPasswordsAreNeverShown(t *testing.T) {
	t.Parallel()
	at := natstest.Start(t, server.Options{Username: "ann", Password: "right"}).Addr().String()
	if err := tryNATS(t, "nats://ann:right@"+at); err != nil {
		t.Error(err)
	}
	for _, url := range []string{"nats://ann:hunter2@", "nats://hunter2@", "nats://ann:hunter2/x@", "nats://ann:hunter2%@", "nats://ann:hunter2#@", "tcp://ann:hunter2@", "ann:hunter2@"} {
		if err := tryNATS(t, url+at); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
	var log bytes.Buffer
	relay := startWith(t, abe.Options{Listen: anyPort, Peers: []string{"nats://ann:hunter2@" + at}, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	m := open(t, "test", relay.URL())
	var shown string
	group{m}.until("refused", func() bool {
		shown = fmt.Sprint(relay.Links(), m.Health())
		return strings.Contains(shown, "credentials") && strings.Contains(shown, "cannot reach")
	})
	_ = relay.Close()
	if shown += log.String(); strings.Contains(shown, "hunter2") || !strings.Contains(shown, "nats://***@"+at) {
		t.Error(shown)
	}
}
