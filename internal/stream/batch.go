package stream

import (
	"math/bits"

	"github.com/alsp/alsp/internal/wire"
)

// batch is a run of records for the same peers. It is kept until they have all acknowledged it.
type batch struct {
	number  uint64
	stamp   wire.Key
	kind    byte
	holders int
	records []byte
}

// pool recycles batches by size, so that a small one that a stopped peer holds pins little memory.
type pool struct {
	free  [17][]*batch // by the logarithm of the capacity
	bytes int
}

const maxPooled = 8 << 20

func (p *pool) get(size int) *batch {
	class := bits.Len(uint(max(size, 32) - 1))
	free := p.free[class]
	if len(free) == 0 {
		return &batch{records: make([]byte, 0, 1<<class)}
	}
	b := free[len(free)-1]
	free[len(free)-1] = nil
	p.free[class] = free[:len(free)-1]
	p.bytes -= cap(b.records) + batchOverhead
	return b
}

// release gives up one holder's claim.
func (p *pool) release(b *batch) {
	if b.holders--; b.holders > 0 || p.bytes > maxPooled {
		return
	}
	b.records = b.records[:0]
	class := bits.Len(uint(cap(b.records) - 1))
	p.free[class] = append(p.free[class], b)
	p.bytes += cap(b.records) + batchOverhead
}
