package backbone

import (
	"log/slog"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/alsp/alsp/internal/path/backbone/natstest"
	"github.com/alsp/alsp/internal/path/socket"
)

// A site that missed the end of its session would keep it for ever, since only the lower id opens another.
func TestEveryKindOfMessageReachesTheOtherSite(t *testing.T) {
	b, err := New(Options{URLs: []string{natstest.Start(t, server.Options{}).ClientURL()}, Site: Site{ID: 5}, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	other, _ := New(b.Options)
	other.Site.ID = 3
	for _, site := range []*Backbone{b, other} {
		if err := site.Connect(t.Context()); err != nil {
			t.Fatal(err)
		}
		defer site.close()
	}
	for _, kind := range []byte{messageCheck, messageConfirm, messageEnd} {
		b.say(&peer{Site: other.Site}, kind, 0)
		select {
		case m := <-other.inbox:
			if m.Data[0] != kind {
				t.Errorf("got %d, want %d", m.Data[0], kind)
			}
		case <-time.After(30 * time.Second):
			t.Fatalf("a message of kind %d was not sent", kind)
		}
	}
}

func TestDeadABEIsFoundOutThoughNothingIsSentToIt(t *testing.T) {
	b, err := New(Options{URLs: []string{natstest.Start(t, server.Options{}).ClientURL()}, Site: Site{ID: 5}, Changed: func(View) {}})
	if err == nil {
		err = b.Connect(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	defer b.close()
	dead, began := b.meet(Site{ID: 3}), time.Now()
	pipe, _ := socket.NewPipe()
	dead.heard, dead.session, b.now = began, &session{pipe: pipe}, began.Add(beaconInterval+2*tickInterval)
	b.tendSession(dead)
	select {
	case m := <-b.inbox:
		if b.receive(m); dead.session != nil {
			t.Error("the session goes on")
		}
	case <-time.After(30 * time.Second):
		t.Error("NATS was not asked")
	}
}
