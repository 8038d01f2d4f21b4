package alsp_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/model"
)

func TestAValueThatDoesNotDecodeIsAnErrorThatNamesIt(t *testing.T) {
	s := newSite(t, "a", "b")
	a, b := s.join("a"), s.join("b")
	s.start(a, b)
	if err := a.Interact("Order", alsp.Untimed, alsp.Encoded("count", []byte{1})); !errors.Is(err, alsp.ErrType) || !strings.Contains(err.Error(), "count of Order") {
		t.Errorf("sending too few bytes: %v", err)
	}
	s.ok(a.Interact("Order", alsp.Untimed, alsp.Int("count", 1)))
	var err error
	s.ok(b.Poll(s.ctx, time.Minute, func(e *alsp.Event) { err = e.Decode("count", new([]string)) }))
	if err == nil || !strings.Contains(err.Error(), "count of Order from a") {
		t.Errorf("decoding into another type: %v", err)
	}
}

func TestAStampThatCannotBeKeptIsRefusedAndNeverBecomesADispatch(t *testing.T) {
	s := newSite(t, "a", "watcher")
	a, watcher := s.join("a"), s.join("watcher", func(c *alsp.Config) { c.Observer, c.Lookahead = true, 0 })
	s.start(a, watcher)
	if err := watcher.Interact("Order", alsp.Minute); !errors.Is(err, alsp.ErrState) {
		t.Errorf("an observer's event: %v", err)
	}
	if err := a.Interact("Order", 0); !errors.Is(err, alsp.ErrTooEarly) {
		t.Errorf("an event within the lookahead: %v", err)
	}
	s.ok(errors.Join(a.Interact("Order", 3*alsp.Second), a.Interact("Order", 2*alsp.Second), a.Resign(s.ctx)))
	var heard []string
	s.ok(second(watcher.Advance(s.ctx, 3*alsp.Second, into(&heard))))
	if len(heard) < 2 || heard[0] != "interaction a 2" || heard[1] != "interaction a 3" {
		t.Errorf("the observer heard %q", heard)
	}
}

func TestEveryKindOfValueArrivesAsItWasSent(t *testing.T) {
	s := newSite(t, "a", "b")
	kinds := func(c *alsp.Config) {
		c.Model = model.MustParse(`{objects: {Crate: {}}, interactions: {Order: {rush: bool, count: int64, price: float64, by: string, sizes: "[]int32"}}}`)
	}
	a, b := s.join("a", kinds), s.join("b", kinds)
	s.start(a, b)
	at, err := alsp.ParseTime("1.5")
	s.ok(errors.Join(err, a.Interact("Order", at,
		alsp.Bool("rush", true), alsp.Int("count", 3), alsp.Float("price", 0.5), alsp.String("by", "Zoë"), alsp.Any("sizes", []int{4, 5}))))
	s.ok(a.Resign(s.ctx))
	var got string
	s.ok(second(b.Next(s.ctx, alsp.End, func(e *alsp.Event) {
		if e.Type == alsp.Interaction {
			var sizes []int
			s.ok(e.Decode("sizes", &sizes))
			rush, _ := e.Bool("rush")
			count, _ := e.Int("count")
			price, _ := e.Float("price")
			by, _ := e.Text("by")
			got = fmt.Sprintf("%v %v %v %v %v %v", e.Time, rush, count, price, by, sizes)
		}
	})))
	if got != "1.5 true 3 0.5 Zoë [4 5]" {
		t.Errorf("got %q", got)
	}
}
