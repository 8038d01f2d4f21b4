package faults

import (
	"context"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/alsp/alsp"
)

// trio starts ann, bob and cat, one after another, and returns once they step together.
func (l *lab) trio(places []string) (ann, bob, cat *program) {
	ann = l.member("ann", places[0], "step")
	ann.expect("stepping")
	bob, cat = l.member("bob", places[1], "step"), l.member("cat", places[2], "step")
	bob.expect("create cat")
	cat.expect("create bob")
	ann.expect(`(?s)create (bob|cat).*create (bob|cat).*stepping`)
	return ann, bob, cat
}

func goOnWithout(name string, survivors ...*program) {
	for _, p := range survivors {
		p.expect(`(?s)lost ` + name + `.*stepping`)
	}
}

func (l *lab) rejoin(name, place string, witness *program) {
	again := l.member(name, place, "step")
	witness.expect("create " + name)
	again.expect(`(?s)create ` + witness.name + `.*stepping`)
}

func (l *lab) evict(name, place string) {
	l.inspect(place, func(ctx context.Context, in *alsp.Inspector) error { return in.Evict(ctx, name) })
}

// On loopback: the first member hosts the ABE, so that has to move.
func TestKilledMemberIsLostAndRejoins(t *testing.T) {
	onPaths(t, "mailbox loopback tcp nats", func(l *lab, _ []*program, places []string) {
		ann, bob, cat := l.trio(places)
		killed := time.Now()
		ann.kill()
		bob.expect("lost ann")
		l.within(3*time.Second, time.Since(killed), "lost after")
		goOnWithout("ann", cat)
		l.rejoin("ann", places[0], bob)
	})
}

func TestStoppedMemberIsNamedAndWaitedForUntilEvicted(t *testing.T) {
	onPaths(t, "mailbox tcp nats", func(l *lab, _ []*program, places []string) {
		ann, bob, cat := l.trio(places)
		bob.signal(syscall.SIGSTOP)
		ann.expect(`still waiting.*waiting_for="bob`)
		bob.signal(syscall.SIGCONT)
		if ann.skip().expect(`(?s)stepping.*stepping`); strings.Contains(ann.said(), "lost") {
			l.Fatal("a stopped member was lost")
		}

		bob.signal(syscall.SIGSTOP)
		l.until("the status names bob", func() (named bool) {
			l.inspect(places[0], func(ctx context.Context, in *alsp.Inspector) error {
				status, err := in.Status(ctx)
				named = slices.Contains(status.Holders, "bob")
				return err
			})
			return named
		})
		l.evict("bob", places[0])
		goOnWithout("bob", ann, cat)
		l.rejoin("bob", places[1], ann) // while its namesake is still stopped
		bob.signal(syscall.SIGCONT)
		bob.expect("failed: .*dropped.*evict")
		cat.skip().expect(`(?s)stepping.*stepping`)
	})
}

func TestSilentMemberIsLostAfterTheTimeout(t *testing.T) {
	onPaths(t, "mailbox tcp", func(l *lab, _ []*program, places []string) {
		l.env = []string{"ALSP_LOSS_TIMEOUT=4s"}
		ann, bob, cat := l.trio(places)
		bob.signal(syscall.SIGSTOP)
		goOnWithout("bob", ann, cat)
		bob.signal(syscall.SIGCONT)
		bob.expect("failed: .*dropped.*silent")
		if cat.skip().expect(`(?s)stepping.*stepping`); strings.Count(ann.said()+cat.said(), "lost ") != 2 {
			l.Error("another member was lost too")
		}
	})
}

func TestMemberThatDiesWithItsABEIsNamedAndCanBeEvicted(t *testing.T) {
	onPaths(t, "tcp", func(l *lab, servers []*program, places []string) {
		ann, bob, cat := l.trio(places)
		l.inspect(places[0], func(context.Context, *alsp.Inspector) error { return nil }) // a look must change nothing
		servers[1].kill()
		bob.kill()
		dan := l.member("dan", places[0], "step")
		ann.expect(`still waiting.*waiting_for="bob`)
		dan.expect(`still waiting.*has lost sight of members at the ABE ` + places[1])
		l.evict("bob", places[0])
		goOnWithout("bob", ann, cat)
		dan.expect("create ann")
		l.rejoin("bob", places[0], ann)
	})
}
