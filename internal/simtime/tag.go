package simtime

import "math"

// Tag is a point of superdense time. Rounds order what happens within one instant under lookahead 0.
type Tag struct {
	Time  Time
	Round uint64
}

// Never is later than every tag that a member can wait for.
var Never = Tag{End, math.MaxUint64}

// Before reports whether t is earlier than u.
func (t Tag) Before(u Tag) bool {
	return t.Time < u.Time || t.Time == u.Time && t.Round < u.Round
}

// After returns the earliest tag at which a member that stands at t can cause something:
// (5, 2) with lookahead 1 gives (6, 0), and with lookahead 0 gives (5, 3). It is always later than t, up to Never.
func (t Tag) After(lookahead Time) Tag {
	switch later := t.Time.Plus(lookahead); {
	case later == End && t.Time < End:
		return Tag{End, 1} // whoever overflows must not hold back a wait for End
	case later > t.Time:
		return Tag{later, 0}
	case t == Never:
		return t
	}
	return Tag{t.Time, t.Round + 1}
}

// Min returns the earlier tag.
func Min(a, b Tag) Tag {
	if b.Before(a) {
		return b
	}
	return a
}

// Max returns the later tag.
func Max(a, b Tag) Tag {
	if a.Before(b) {
		return b
	}
	return a
}
