package console

import (
	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/filter"
)

// report is how a source stands, for the header, the controls and the lanes.
type report struct {
	Name      string `json:"name"`
	Recording bool   `json:"recording"`
	// State is waiting, running, playing, paused, stalled, ended or offline.
	State    string    `json:"state"`
	Headline string    `json:"headline"`
	Time     alsp.Time `json:"time"`
	// Held says that the control to offer is resume. The pause may be yet to come.
	Held    bool         `json:"held"`
	Pace    float64      `json:"pace"`
	Members []lane       `json:"members"`
	Filters []areaFilter `json:"filters"`
	// Begin and End are those of a recording.
	Begin alsp.Time `json:"begin"`
	End   alsp.Time `json:"end"`
}

// lane is a member. Two modes are the console's own: "missing" before it has started, and "left" afterwards.
type lane struct {
	alsp.MemberStatus
	// In a recording, Time and Last are those of its first and last event, and Activity counts its events
	// in equal parts of the whole.
	Last     alsp.Time `json:"last"`
	Activity []int     `json:"activity,omitempty"`
}

type areaFilter struct {
	alsp.Filter
	Areas []filter.Area `json:"areas"`
}
