package hla

// What a class counts. Messages have one count for each transport.
const (
	sent     = 0
	received = 2
)

const (
	objectsUpdated = 4 + iota
	objectsReflected
	objectsDeleted
	objectsRemoved
	objectsRegistered
	objectsDiscovered
	counters
)

// An interaction class counts its directed messages where an object class counts objects.
const (
	directedSent     = objectsUpdated
	directedReceived = directedSent + 2
)

func (c *class) countInteraction(direction int, a *annex) {
	if a.target != 0 {
		direction += directedSent
	}
	c.tally[direction+int(a.transport)]++
}

// tally wraps around as the MOM's 32 bits do.
type tally [counters]int32

func (o *instance) countUpdate(t transport) {
	if o.class.tally[sent+t]++; !o.wasUpdated {
		o.wasUpdated = true
		o.class.tally[objectsUpdated]++
	}
}

func (o *instance) countReflection(t transport) {
	if o.known.tally[received+t]++; !o.wasReflected {
		o.wasReflected = true
		o.known.tally[objectsReflected]++
	}
}

func total(classes []*class, which ...int) (sum int32) {
	for _, c := range classes {
		for _, counter := range which {
			sum += c.tally[counter]
		}
	}
	return sum
}
