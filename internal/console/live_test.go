//go:build unix

package console

import (
	"crypto/rand"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/alsptest"
)

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if !eventually(holds) {
		t.Fatal("waited in vain until", what)
	}
}

// census returns how many objects are shown, and a number that grows whenever the picture starts anew.
func (l *Live) census() (objects int, picture uint64) {
	l.world.mu.Lock()
	defer l.world.mu.Unlock()
	return len(l.world.objects), l.world.oldest
}

func TestAPausedRunIsShownWholeToANewcomerAndAfterARestore(t *testing.T) {
	// The consoles have no access to the saves.
	config := alsp.Config{Confederation: "joint", Connect: []string{"mailbox:" + rand.Text()}, Saves: t.TempDir()}
	where := []string{"--confederation", config.Confederation, "--connect", config.Connect[0]}
	steer := func(args ...string) { alsptest.Output(t, append(args, where...)...) }
	attach := func() *Live {
		live := NewLive("joint")
		detach, err := live.Attach(t.Context(), config, inspecting(t, config))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = detach() })
		return live
	}
	early := attach()
	start(t, alsptest.Command(t, append([]string{"demo", "--pace", "30", "--saves", t.TempDir()}, where...)...))
	await(t, "the demo runs", func() bool { return early.report().State == "running" })
	steer("pause", "--at", "2013")
	steer("pace", "3000")
	await(t, "it pauses", func() bool { r := early.report(); return r.State == "paused" && r.Time == 2013*alsp.Second })

	late := attach()
	var all int
	var picture uint64
	await(t, "a newcomer has every object", func() bool {
		all, picture = early.census()
		objects, _ := late.census()
		return all > 200 && objects == all
	})
	steer("save", "one")
	steer("restore", "one")
	await(t, "every object is back", func() bool {
		if r := early.report(); r.State == "offline" {
			t.Fatal(r.Headline)
		}
		objects, now := early.census()
		return now > picture && objects == all
	})
	log := early.world.locked(func() any { return early.world.linesSince(0) }).([]line)
	if log[0].Type != "restored" || log[0].Time < 2013*alsp.Second {
		t.Errorf("the log begins with %+v", log[0])
	}
}
