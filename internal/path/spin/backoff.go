package spin

// backoff spaces out the attempts at something that keeps failing.
type backoff struct{ skips, penalty int }

// due reports whether to make this attempt.
func (b *backoff) due() bool {
	if b.skips == 0 {
		return true
	}
	b.skips--
	return false
}

func (b *backoff) hit() { b.penalty /= 2 }

func (b *backoff) miss(maxSkips int) { b.skips, b.penalty = b.penalty, min(2*b.penalty+1, maxSkips) }
