package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/alsp/alsp"
)

// Reel gives the events of a recording in order, and then io.EOF or an error that says where it is damaged.
type Reel interface {
	Next() (*alsp.Event, error)
	// Owner names who owns an object as of the latest event.
	Owner(alsp.ObjectID) string
	Close() error
}

// Playback is a recording that the page can play and scrub. It streams: going forward reads on, and going back
// reads again from the start. The world's mutex guards it.
type Playback struct {
	world    *world
	open     func() (Reel, error)
	reel     Reel
	next     *alsp.Event // read but not yet applied; nil at the end
	standing report
	// While it plays, Time follows the clock from this moment.
	since time.Time
}

// NewPlayback reads a recording through once, to learn its length and its members, and pauses at its start.
func NewPlayback(name string, open func() (Reel, error)) (*Playback, error) {
	p := &Playback{world: newWorld(), open: open}
	p.standing = report{Name: name, Recording: true, Held: true, Filters: []areaFilter{}}
	if err := p.survey(); err != nil {
		return nil, err
	}
	// The whole takes from one to ten minutes, or its own time if that is less.
	p.standing.Pace = math.Pow(10, math.Floor(math.Log10(max(1, (p.standing.End-p.standing.Begin).Seconds()/60))))
	return p, p.seek(context.Background(), p.standing.Begin)
}

// Close closes the recording.
func (p *Playback) Close() error {
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	p.next = nil
	return p.reel.Close()
}

// activityParts is how finely a lane counts events. Between half of the parts and all are used.
const activityParts = 256

func (p *Playback) survey() error {
	reel, err := p.open()
	if err != nil {
		return err
	}
	defer reel.Close()
	r, members, part, timed := &p.standing, map[string]*lane{}, alsp.Nanosecond, false
	var events int
	for e, failure := reel.Next(); ; e, failure = reel.Next() {
		if err = failure; err != nil {
			break
		}
		if events++; e.Time >= 0 && e.Time != alsp.End {
			if r.End = max(r.End, e.Time); !timed {
				r.Begin, timed = e.Time, true
			}
		}
		if e.From == "" || e.Class == nil {
			continue
		}
		m := members[e.From]
		if m == nil {
			m = &lane{Name: e.From, Time: r.End, Activity: make([]int, activityParts)}
			members[e.From] = m
		}
		part = widen(members, part, r.End-r.Begin)
		m.Sent, m.Last = m.Sent+1, r.End
		m.Activity[(r.End-r.Begin)/part]++
	}
	part, r.Members = widen(members, part, r.End-r.Begin), []lane{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		m := members[name]
		m.Time, m.Activity = max(m.Time, r.Begin), m.Activity[:(r.End-r.Begin)/part+1]
		r.Members = append(r.Members, *m)
	}
	if r.Headline = fmt.Sprintf("A recording of %d events.", events); !errors.Is(err, io.EOF) {
		r.Headline = fmt.Sprintf("%d events are intact: %v", events, err)
	}
	return nil
}

// widen doubles the length of a part until the parts cover a span.
func widen(members map[string]*lane, part, span alsp.Time) alsp.Time {
	for ; span/part >= activityParts; part *= 2 {
		for _, m := range members {
			for i, n := range m.Activity {
				m.Activity[i] = 0
				m.Activity[i/2] += n
			}
		}
	}
	return part
}

func (p *Playback) rewind() error {
	reel, err := p.open()
	if err != nil {
		return err
	}
	if p.reel != nil {
		_ = p.reel.Close() // it was only read
	}
	p.reel = reel
	p.world.reset()
	p.read()
	return nil
}

// read takes damage for the end, since survey has reported it.
func (p *Playback) read() {
	var err error
	if p.next, err = p.reel.Next(); err != nil {
		p.next = nil
	}
}

func (p *Playback) seek(ctx context.Context, to alsp.Time) error {
	r := &p.standing
	to = min(max(to, r.Begin), r.End)
	if p.reel == nil || to < p.world.now {
		if err := p.rewind(); err != nil {
			return err
		}
	}
	for ; p.next != nil && (p.next.Time <= to || to == r.End); p.read() {
		if p.world.events%4096 == 0 && ctx.Err() != nil {
			r.Time = max(p.world.now, r.Begin)
			return ctx.Err()
		}
		p.world.apply(p.next)
		if o := p.world.objects[p.next.Object]; o != nil && p.next.Type <= alsp.Update {
			p.world.restyle(o, &o.owner, p.reel.Owner(o.id))
		}
	}
	p.world.change++
	p.world.now, r.Time, p.since = to, to, time.Now()
	r.Held = r.Held || to == r.End
	return nil
}

// play moves on by the time that has passed. Pages drive it by asking, so it stands still while none is open.
func (p *Playback) play() {
	if r := &p.standing; !r.Held {
		seconds := min(time.Since(p.since).Seconds(), 1) * r.Pace
		_ = p.seek(context.Background(), r.Time+alsp.Seconds(min(seconds, (r.End-r.Time).Seconds()))) // forward cannot fail
	}
}

func (p *Playback) shown() *world { return p.world }

func (p *Playback) report() report {
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	p.play()
	r := p.standing
	switch {
	case !r.Held:
		r.State = "playing"
	case r.Time == r.End:
		r.State = "ended"
	default:
		r.State = "paused"
	}
	return r
}

func (p *Playback) obey(ctx context.Context, c command) error {
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	p.play()
	switch r := &p.standing; c.Do {
	case "pause":
		r.Held = true
	case "resume":
		if r.Held, p.since = false, time.Now(); r.Time == r.End {
			return p.seek(ctx, r.Begin)
		}
	case "step":
		if r.Held = true; p.next != nil {
			return p.seek(ctx, p.next.Time)
		}
	case "pace":
		if c.Scale <= 0 {
			return fmt.Errorf("a recording plays at a pace above 0, not %v", c.Scale)
		}
		r.Pace = c.Scale
	case "seek":
		return p.seek(ctx, c.Time)
	default:
		return fmt.Errorf("a recording can pause, resume, step, pace and seek, not %.40q", c.Do)
	}
	return nil
}
