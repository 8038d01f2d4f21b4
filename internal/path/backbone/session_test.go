package backbone

import (
	"log/slog"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/alsp/alsp/internal/path/backbone/natstest"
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
