// Package exercise reads exercise files and runs them: it starts the relays and
// the members as processes, watches them, and reports how each one ended.
//
// It takes no part in the confederation. All that a member needs reaches it as
// ALSP_ variables, and all that is reported comes back in the files that each
// ACM writes, so a member can be any program in any language.
package exercise

import (
	"github.com/alsp/alsp"
)

// Exercise is what an exercise file says. Its paths are absolute.
type Exercise struct {
	Name    string
	Models  []string
	Members []Member
	// End is the simulation time at which the progress bar is full, or 0.
	End alsp.Time

	OnLoss      LossPolicy
	MaxRestarts int
	Saves       string
	SaveEvery   alsp.Time
}

// Member is one program of an exercise.
type Member struct {
	Name string
	// Command runs the member. One that is only a text file has Text, and `alsp acm` as its command.
	Command []string
	Text    string
	Dir     string
	Env     []string
	// An Observer does not count towards the digest.
	Observer bool
	// Nobody starts before every Expected member has.
	Expected bool

	// What the join statement in Text says.
	regulates, unsaved bool
}

// LossPolicy says what becomes of a run when a member ends without resigning.
type LossPolicy string

// The loss policies.
const (
	Halt     LossPolicy = "halt"     // stop the others, and fail
	Continue LossPolicy = "continue" // go on without its objects
	Keep     LossPolicy = "keep"     // go on, with its objects unlocked
	Restart  LossPolicy = "restart"  // start everyone again from the last save
)

func (p LossPolicy) goesOn() bool { return p == Continue || p == Keep }
