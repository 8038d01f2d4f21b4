package federate_test

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate"
)

// formats hold the save that the traders make at 18 seconds, as each format wrote it.
var formats = []string{"testdata/saves-v1", "testdata/saves-v2"}

func tradeFrom(t testing.TB, format string, prepare func(a *trader)) string {
	saves := t.TempDir()
	if err := os.CopyFS(saves, os.DirFS(format)); err != nil {
		t.Fatal(err)
	}
	return trade(t, saves, func(a, b *trader) {
		saveAt(18*second, a)
		a.Config().Restore, b.Config().Restore = "then", "then"
		prepare(a)
	})
}

func TestEveryFormatOfASaveIsRestored(t *testing.T) {
	want := trade(t, t.TempDir(), func(a, _ *trader) { saveAt(18*second, a) })
	for _, format := range formats {
		if got := tradeFrom(t, format, func(*trader) {}); got != want {
			t.Errorf("from %s it ends with %s, want %s", format, got, want)
		}
	}
}

// stateIn returns what a federate is given when it is restored.
func stateIn(t testing.TB, format string) []byte {
	var spy stateSpy
	tradeFrom(t, format, func(a *trader) {
		dial := a.Config().Dial
		a.Config().Dial = func(ctx context.Context, c alsp.Config) (federate.Link, error) {
			spy.State, c.State = c.State, &spy
			return dial(ctx, c)
		}
	})
	return spy.data
}

type stateSpy struct {
	alsp.State
	data []byte
}

func (s *stateSpy) Restore(label string, at alsp.Time, data []byte) error {
	s.data = append(s.data, data...)
	return s.State.Restore(label, at, data)
}

// withState lends out the state of a trader that never joins.
func withState(t *testing.T, use func(alsp.State)) {
	a, lent := newTrader(t, "a", "step: 2", ""), errors.New("lent")
	saveAt(18*second, a)
	a.Config().Dial = func(_ context.Context, c alsp.Config) (federate.Link, error) {
		use(c.State)
		return nil, lent
	}
	if err := a.Run(t.Context()); !errors.Is(err, lent) {
		t.Fatal(err)
	}
}

func TestADamagedStateIsRefused(t *testing.T) {
	for _, format := range formats {
		whole := stateIn(t, format)
		withState(t, func(state alsp.State) {
			if err := state.Restore("then", 0, whole); err != nil {
				t.Fatal(err)
			}
			for _, size := range []int{0, 5, len(whole) / 2, len(whole) - 1} {
				if state.Restore("then", 0, whole[:size]) == nil {
					t.Errorf("%d of the %d bytes in %s were taken for a state", size, len(whole), format)
				}
			}
			for i := range whole { // a changed value is still a state, so these must only not crash
				whole[i] ^= 0x24
				_ = state.Restore("then", 0, whole)
				whole[i] ^= 0x24
			}
		})
	}
}

func FuzzRestore(f *testing.F) {
	for _, format := range formats {
		f.Add(stateIn(f, format))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		withState(t, func(state alsp.State) {
			if state.Restore("then", 0, data) != nil {
				return
			}
			again, err := state.Save("then", 0)
			if err == nil {
				err = state.Restore("then", 0, again)
			}
			if err != nil {
				t.Errorf("a state that was taken does not survive a save: %v", err)
			}
		})
	})
}
