// Package linktest is the conformance test for a federate.Link.
//
// In each scenario two members, "a" and "b", follow a script and write down what they are handed. The scripts ask
// only for what HLA also promises: they leave a step for a declaration or a transfer to take effect, and do not
// look at the times of discoveries after the start, of filtered removals or of ownership.
package linktest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/model"
)

const modelText = `
name: linktest
objects:
  Vessel: {speed: int32, fuel: int32}
  Vessel.Tug: {load: int32}
interactions:
  Signal: {code: int32}
  Signal.Distress: {souls: int32}
  Noise: {}
`

var confederations atomic.Int64

// Run checks the link that dial opens to an address. Each scenario has a confederation of its own there.
func Run(t *testing.T, dial federate.Dial, address string) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			group, ctx := errgroup.WithContext(ctx)
			config := alsp.Config{
				Lookahead: alsp.Second, Model: model.MustParse(modelText), Connect: []string{address}, Expect: []string{"a", "b"},
				Confederation: fmt.Sprint("linktest-", confederations.Add(1)), Saves: t.TempDir(),
			}
			for name, script := range map[string]func(*member){"a": s.a, "b": s.b} {
				m := &member{ctx: ctx, name: name}
				group.Go(func() error { return m.play(dial, config, script) })
			}
			if err := group.Wait(); errors.Is(err, errors.ErrUnsupported) {
				t.Skip(err)
			} else if err != nil {
				t.Fatal(err)
			}
		})
	}
}

// member keeps its first failure, so that a script is a plain list of calls.
type member struct {
	federate.Link
	ctx  context.Context
	name string
	now  alsp.Time
	log  []string
	err  error
}

func (m *member) play(dial federate.Dial, config alsp.Config, script func(*member)) (err error) {
	config.Name, config.State = m.name, state{m}
	if m.Link, err = dial(m.ctx, config); err != nil {
		return err
	}
	if script(m); m.err == nil {
		m.must(m.Resign(m.ctx, m.handle))
	}
	if m.must(m.Close()); m.err != nil {
		return fmt.Errorf("%s: %w", m.name, m.err)
	}
	return nil
}

func (m *member) must(err error) {
	if m.err == nil && err != nil {
		m.err = fmt.Errorf("at %v: %w", m.now, err)
	}
}

func (m *member) refused(err, want error) {
	if !errors.Is(err, want) {
		m.must(fmt.Errorf("a call gives %q, want %q", fmt.Sprint(err), want.Error()))
	}
}

func (m *member) ownsPart(id alsp.ObjectID, want bool) {
	if link, ok := m.Link.(interface{ OwnsPart(alsp.ObjectID) bool }); ok && link.OwnsPart(id) != want {
		m.must(fmt.Errorf("OwnsPart(%v) is %v", id, !want))
	}
}

type state struct{ *member }

func (s state) Save(label string, _ alsp.Time) ([]byte, error) {
	s.log = append(s.log, "save "+label)
	return []byte(s.name), nil
}

func (state) Restore(string, alsp.Time, []byte) error { return nil }

func (m *member) handle(e *alsp.Event) {
	if e.Type > alsp.Wanted {
		return
	}
	words := []string{e.Type.String()}
	if e.Type == alsp.Interaction {
		words = append(words, e.Class.Name)
	} else {
		words = append(words, e.Object.String())
	}
	var values []string
	for _, field := range e.Values {
		if e.Class.Attributes[field.Slot].Name != field.Attribute.Name {
			m.must(fmt.Errorf("%s is not in slot %d of %s", field.Attribute.Name, field.Slot, e.Class.Name))
		}
		if n, ok := e.Int(field.Attribute.Name); ok {
			values = append(values, fmt.Sprint(field.Attribute.Name, "=", n))
		} else {
			values = append(values, field.Attribute.Name)
		}
	}
	slices.Sort(values)
	if words = append(words, values...); e.Reason == "filtered" {
		words = append(words, e.Reason)
	}
	if (e.Type == alsp.Update || e.Type == alsp.Interaction) && e.Time != alsp.Untimed {
		words = append(words, "at", e.Time.String())
	}
	m.log = append(m.log, strings.Join(words, " "))
}

// got checks what has been handed over since it was last called.
func (m *member) got(want ...string) {
	if !slices.Equal(m.log, want) {
		m.must(fmt.Errorf("got %q, want %q", m.log, want))
	}
	m.log = nil
}

func (m *member) wait(wait func(context.Context, alsp.Time, alsp.Handler) (alsp.Time, error), seconds, want alsp.Time) {
	if m.err != nil {
		return
	}
	now, err := wait(m.ctx, seconds*alsp.Second, m.handle)
	if m.must(err); now != want*alsp.Second {
		m.must(fmt.Errorf("the grant is %v, want %d", now, want))
	}
	m.now = now
}

// stepTo advances a second at a time.
func (m *member) stepTo(seconds alsp.Time) {
	for t := m.now/alsp.Second + 1; t <= seconds; t++ {
		m.wait(m.Advance, t, t)
	}
}

func (m *member) sync(label string) {
	if m.err == nil {
		m.must(m.Sync(m.ctx, label, m.handle))
	}
}

// start publishes everything but Noise, subscribes, and starts.
func (m *member) start(subscriptions ...federate.Declaration) {
	m.must(m.Publish(federate.Declaration{Class: "Vessel", Attributes: []string{"id", "speed", "fuel"}}))
	m.must(m.Publish(federate.Declaration{Class: "Vessel.Tug", Attributes: []string{"id", "speed", "fuel", "load"}}))
	m.must(m.Publish(signals))
	m.must(m.Publish(federate.Declaration{Class: "Signal.Distress", Interaction: true}))
	for _, d := range subscriptions {
		m.must(m.Subscribe(d))
	}
	now, err := m.Start(m.ctx)
	if m.must(err); now != 0 {
		m.must(fmt.Errorf("the start is at %v, want 0", now))
	}
}

func value(name string, n byte) federate.Value {
	return federate.Value{Name: name, Data: []byte{0, 0, 0, n}}
}

func (m *member) update(id alsp.ObjectID, seconds alsp.Time, values ...federate.Value) {
	m.must(m.Update(id, seconds*alsp.Second, values))
}

func (m *member) signal(at alsp.Time, code byte) {
	m.must(m.Interact("Signal", at, []federate.Value{value("code", code)}))
}
