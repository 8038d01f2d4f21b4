package hla

import (
	"slices"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/wire"
)

// A claim settles who may use a name, with no arbiter whose knowledge would have to pass on. It succeeds once every
// other federate has replied or left, and none has objected. A federate objects if it holds the name. Between two
// open claims the federate with the lower name wins, and the other gives up its own as it replies.

// namespace is a sort of names.
type namespace byte

const (
	instanceNames namespace = iota
	syncLabels
	// saveClaims holds one name, which a federate claims to begin a save or a restore.
	saveClaims
)

// holds tells for each namespace whether a federate knows a name to be taken.
var holds [256]func(*federate, string) bool

type claim struct {
	number  uint64
	space   namespace
	names   []string
	waiting []*peer
	opposed bool
	done    func(won bool)
}

type claims struct {
	count uint64
	open  []*claim
}

func init() {
	onSignal[topicClaim], onSignal[topicClaimReply] = (*federate).onClaim, (*federate).onClaimReply
	onPeerLeft = append(onPeerLeft, func(f *federate, p *peer) {
		for _, c := range slices.Clone(f.claims.open) {
			f.countReply(c, p, false)
		}
	})
}

// claim asks for all of the names. If it is won, done must make holds true for them.
func (f *federate) claim(space namespace, names []string, done func(won bool)) {
	if f.taken(space, names) || len(f.rivals(space, names)) > 0 {
		done(false)
		return
	}
	f.claims.count++
	c := &claim{number: f.claims.count, space: space, names: names, waiting: f.federates(), done: done}
	f.claims.open = append(f.claims.open, c)
	err := f.core.Signal("", record.AppendNames(topicClaim.begin().Uint(c.number).Byte(byte(space)), names))
	if err != nil {
		c.waiting = nil
	}
	f.countReply(c, nil, err != nil)
}

func (f *federate) taken(space namespace, names []string) bool {
	return holds[space] != nil && slices.ContainsFunc(names, func(name string) bool { return holds[space](f, name) })
}

func (f *federate) rivals(space namespace, names []string) []*claim {
	return those(f.claims.open, func(c *claim) bool {
		return c.space == space && slices.ContainsFunc(c.names, func(name string) bool { return slices.Contains(names, name) })
	})
}

func (f *federate) onClaim(from *peer, r *wire.Reader) {
	number, space, names := r.Uint(), namespace(r.Byte()), record.ReadNames(r)
	rivals := those(f.rivals(space, names), func(c *claim) bool { return !c.opposed })
	object := f.taken(space, names) || len(rivals) > 0 && f.name < from.name
	for _, c := range rivals {
		c.opposed = !object
	}
	f.signal(from, topicClaimReply.begin().Uint(number).Bool(object))
}

func (f *federate) onClaimReply(from *peer, r *wire.Reader) {
	number, objects := r.Uint(), r.Bool()
	if i := slices.IndexFunc(f.claims.open, func(c *claim) bool { return c.number == number }); i >= 0 {
		f.countReply(f.claims.open[i], from, objects)
	}
}

func (f *federate) countReply(c *claim, from *peer, objects bool) {
	c.opposed = c.opposed || objects
	if c.waiting = slices.DeleteFunc(c.waiting, func(p *peer) bool { return p == from }); len(c.waiting) == 0 {
		f.claims.open = slices.DeleteFunc(f.claims.open, func(o *claim) bool { return o == c })
		c.done(!c.opposed)
	}
}
