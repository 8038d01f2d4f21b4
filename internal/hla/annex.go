package hla

import "github.com/alsp/alsp/internal/wire"

// annex is what HLA adds to a message. With nothing to say, it takes no bytes.
type annex struct {
	tag []byte
	// time is the sender's stamp, if the core does not carry it exactly. Otherwise it is untimed.
	time      logical
	transport transport
	// target is the object that an interaction is directed at, or 0.
	target handle
	// regions is the sent regions as areaSet.encode gives them, or empty for the default region.
	regions []byte
}

const (
	hasTag = 1 << iota
	hasTime
	hasTarget
	hasRegions
	isBestEffort
)

func (a *annex) append(b wire.Buffer) wire.Buffer {
	var flags byte
	if b = b.Byte(0); len(a.tag) > 0 {
		flags, b = flags|hasTag, b.Bytes(a.tag)
	}
	if a.time != untimed {
		flags, b = flags|hasTime, b.Fixed(uint64(a.time))
	}
	if a.target != 0 {
		flags, b = flags|hasTarget, b.Fixed(uint64(a.target))
	}
	if len(a.regions) > 0 {
		flags, b = flags|hasRegions, b.Bytes(a.regions)
	}
	if a.transport == bestEffort {
		flags |= isBestEffort
	}
	if b[0] = flags; flags == 0 {
		return b[:0]
	}
	return b
}

func (a *annex) read(data []byte) {
	if *a = (annex{time: untimed}); len(data) == 0 {
		return
	}
	r := wire.NewReader(data)
	flags := r.Byte()
	if flags&hasTag != 0 {
		a.tag = r.Bytes()
	}
	if flags&hasTime != 0 {
		a.time = logical(r.Fixed())
	}
	if flags&hasTarget != 0 {
		a.target = handle(r.Fixed())
	}
	if flags&hasRegions != 0 {
		a.regions = r.Bytes()
	}
	if flags&isBestEffort != 0 {
		a.transport = bestEffort
	}
}
