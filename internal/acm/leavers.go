package acm

import (
	"maps"
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/wire"
)

// Leaver is an expected member that has resigned or was lost. A save lists them, so that whoever restores it
// can tell them from new members, and has the figures of the whole run.
type Leaver struct {
	Name     string       `json:"name"`
	Resigned bool         `json:"resigned"`
	Time     simtime.Time `json:"time"`
	Sent     uint64       `json:"sent"`
	Received uint64       `json:"received"`
	Digest   uint64       `json:"digest,string"`
}

func (l Leaver) append(b wire.Buffer) wire.Buffer {
	return b.Text(l.Name).Bool(l.Resigned).Fixed(uint64(l.Time)).Uint(l.Sent).Uint(l.Received).Fixed(l.Digest)
}

func readLeaver(r *wire.Reader) Leaver {
	return Leaver{Name: r.Text(), Resigned: r.Bool(), Time: record.ReadTime(r), Sent: r.Uint(), Received: r.Uint(), Digest: r.Fixed()}
}

// goodbye has our figures, if we took part.
func (c *Core) goodbye() wire.Buffer {
	b := c.control(record.Goodbye)
	if c.self.phase != started {
		return b
	}
	return Leaver{Name: c.self.Name, Resigned: true, Time: c.Now(), Sent: c.sent, Received: c.received, Digest: c.Digest()}.append(b)
}

// noteLeaver passes over the members that nobody expected, of which a long run can have any number.
func (c *Core) noteLeaver(l Leaver) {
	if _, known := c.saves.leavers[l.Name]; known || c.expects(l.Name) {
		c.saves.leavers[l.Name] = l
	}
}

// leavers leaves out those who have a part in a save, or are back.
func (c *Core) leavers(parts []string) (list []Leaver) {
	for _, name := range slices.Sorted(maps.Keys(c.saves.leavers)) {
		back := name == c.self.Name || slices.ContainsFunc(c.members.byName[name], (*member).live)
		if !back && !slices.Contains(parts, name) {
			list = append(list, c.saves.leavers[name])
		}
	}
	return list
}

// appendLeavers ends a welcome, since the joiner may be the last to write a save's manifest.
func (c *Core) appendLeavers(b wire.Buffer, joiner *member) wire.Buffer {
	if joiner.late {
		for _, l := range c.leavers(nil) {
			b = l.append(b)
		}
	}
	return b
}

func (c *Core) readLeavers(r *wire.Reader) {
	for r.More() {
		l := readLeaver(r)
		c.saves.leavers[l.Name] = l
	}
}
