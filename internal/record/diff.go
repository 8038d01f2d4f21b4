package record

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/journal"
	"github.com/alsp/alsp/internal/text"
)

// Difference is the first place at which two runs part.
type Difference struct {
	// Event counts the events from 1. It is 0 if the events agree, and a member's other calls differ.
	Event  uint64
	Time   alsp.Time
	Member string
	// Lines shows what each recording has there. One that has ended has "".
	Lines [2]string
	// Values names those that differ, if nothing else does.
	Values []string
}

// Diff compares two recordings: first their events, and if those agree, each member's dispatches and other calls.
// It returns how many events agree, and a nil Difference if everything does. If a recording is damaged, it compares
// what is known to be complete, and returns the *Damage unless that shows a difference.
func Diff(pathA, pathB string) (agreed uint64, _ *Difference, _ error) {
	var readers [2]*Reader
	for i, path := range []string{pathA, pathB} {
		r, err := Open(path)
		if err != nil {
			return 0, nil, err
		}
		defer r.Close()
		readers[i] = r
	}
	for ; ; agreed++ {
		a, errA := readers[0].nextCertain()
		b, errB := readers[1].nextCertain()
		switch {
		case errA != nil || errB != nil:
			return agreed, nil, errors.Join(errA, errB)
		case a == nil && b == nil:
			d, err := diffCalls(pathA, pathB)
			return agreed, d, err
		case a == nil || b == nil || !sameSubject(a, b) || len(differingValues(a, b)) > 0:
			return agreed, describe(agreed+1, a, b), nil
		}
	}
}

// nextCertain returns the next event that has a time, and has nothing missing before it. At the end it is nil.
func (r *Reader) nextCertain() (*alsp.Event, error) {
	for {
		e, err := r.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil, nil
		case err != nil:
			return nil, err
		case e.Time == alsp.Untimed:
		case r.err != nil && !errors.Is(r.err, io.EOF) && e.Time >= r.complete.Time:
			return nil, r.err
		default:
			return e, nil
		}
	}
}

// sameSubject takes a create for an update, since a dispatch may or may not have come before it.
func sameSubject(a, b *alsp.Event) bool {
	return max(a.Type, alsp.Update) == max(b.Type, alsp.Update) && a.Time == b.Time && a.From == b.From &&
		a.Object == b.Object && a.Reason == b.Reason && (a.Class == nil || a.Class.Name == b.Class.Name)
}

func differingValues(a, b *alsp.Event) (names []string) {
	if slices.EqualFunc(a.Values, b.Values, func(f, g alsp.Field) bool { return f.Attribute.Name == g.Attribute.Name && bytes.Equal(f.Data, g.Data) }) {
		return nil
	}
	for _, f := range slices.Concat(a.Values, b.Values) {
		name := f.Attribute.Name
		x, inA := a.Encoded(name)
		y, inB := b.Encoded(name)
		if (inA != inB || !bytes.Equal(x, y)) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// describe blames the event that comes first in the order, since the other run lacks that one.
func describe(count uint64, a, b *alsp.Event) *Difference {
	first := cmp.Or(a, b)
	if b != nil && cmp.Or(cmp.Compare(b.Time, first.Time), cmp.Compare(b.From, first.From)) < 0 {
		first = b
	}
	d := &Difference{Event: count, Time: first.Time, Member: first.From}
	for i, e := range []*alsp.Event{a, b} {
		if e != nil {
			d.Lines[i] = text.Printable(string(text.AppendEvent(nil, e)))
		}
	}
	if a != nil && b != nil && sameSubject(a, b) {
		d.Values = differingValues(a, b)
	}
	return d
}

// compared reports whether an entry is one that the events do not show, and that repeats when a run does.
func (e *entry) compared() bool {
	if e.isMessage() {
		return !e.Timed()
	}
	return e.op == journal.OpGrant || e.op.IsCall()
}

func diffCalls(pathA, pathB string) (first *Difference, _ error) {
	a, errA := Survey(pathA)
	b, errB := Survey(pathB)
	if err := errors.Join(errA, errB); err != nil {
		return nil, err
	}
	for _, j := range a.Journals {
		mine, _ := a.Member(j.Name)
		theirs, _ := b.Member(j.Name)
		if j != mine || theirs == nil || j.Observer && !j.sends || j.calls.Sum64() == theirs.calls.Sum64() {
			continue
		}
		if d := diffJournals(j, theirs); d != nil && (first == nil || cmp.Or(cmp.Compare(d.Time, first.Time), cmp.Compare(d.Member, first.Member)) < 0) {
			first = d
		}
	}
	return first, nil
}

// statements yields the compared entries, each with the time that the member had been granted.
func (j *Journal) statements(yield func(alsp.Time, string) bool) {
	now := j.Time
	for step, err := range j.steps() {
		if err != nil {
			yield(now, fmt.Sprint("# ", err))
			return
		}
		grant := step.is(journal.OpGrant)
		if step.compared() && (!grant || !j.Observer) && !yield(now, strings.ReplaceAll(string(j.statement(nil, step)), "\n", " ")) {
			return
		}
		if grant {
			now = step.grant.Granted.Time
		}
	}
}

func diffJournals(a, b *Journal) *Difference {
	nextA, stopA := iter.Pull2(a.statements)
	defer stopA()
	nextB, stopB := iter.Pull2(b.statements)
	defer stopB()
	for {
		timeA, lineA, moreA := nextA()
		timeB, lineB, moreB := nextB()
		if lineA != lineB {
			return &Difference{Time: max(timeA, timeB), Member: a.Name, Lines: [2]string{lineA, lineB}}
		}
		if !moreA && !moreB {
			return nil
		}
	}
}
