package abe

import "time"

const (
	mobSize  = 64
	mobLasts = time.Second
)

// mob notices that many members at once have something for one that cannot wait. They do when a crowd joins or resigns,
// and writing for each of them would cost N² writes and wake-ups. A talk among a few is no mob, however fast it is.
type mob struct {
	senders      [4]uint64 // a bit for each, by index
	count        int
	since, until time.Duration
}

func (m *mob) add(sender int, now time.Duration) {
	if now-m.since > mobLasts {
		*m = mob{since: now, until: m.until}
	}
	word, bit := &m.senders[sender/64%len(m.senders)], uint64(1)<<(sender%64)
	if *word&bit != 0 {
		return
	}
	*word |= bit
	if m.count++; m.count > mobSize {
		*m = mob{since: now, until: now + mobLasts}
	}
}

func (m *mob) present(now time.Duration) bool { return now < m.until }
