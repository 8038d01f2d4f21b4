package alsp

import "github.com/alsp/alsp/internal/simtime"

// Time is a point or a span of simulation time, in nanoseconds. It prints as decimal seconds, and its
// Seconds method returns them as a float64.
type Time = simtime.Time

// Units and special values of [Time].
const (
	Nanosecond  Time = 1
	Microsecond      = 1000 * Nanosecond
	Millisecond      = 1000 * Microsecond
	Second           = 1000 * Millisecond
	Minute           = 60 * Second
	Hour             = 60 * Minute
	Day              = 24 * Hour

	// End is later than any time. It is granted when every member waits for it and no event is left.
	End = simtime.End
	// Untimed, given as the time of a message, makes it a dispatch.
	Untimed = simtime.Untimed
)

// Seconds returns s seconds, rounded to the nanosecond.
func Seconds(s float64) Time { return simtime.FromSeconds(s) }

// ParseTime reads decimal seconds, such as "0.25" or "1e3", or "end".
func ParseTime(text string) (Time, error) { return simtime.Parse(text) }
