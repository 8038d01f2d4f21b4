package alsp

import (
	"context"
	"maps"
	"slices"

	"github.com/alsp/alsp/internal/acm"
)

// Reachable returns the latest time that Advance would grant without waiting, by what has arrived so far.
// A display can sleep, Poll and advance to it, which costs the others less than waking for every event.
func (s *Simulation) Reachable() Time { return read(s, (*acm.Core).Reachable) }

// Holders names the member that holds each attribute of a known object, in the order of its class's Attributes
// and as far as the simulation has heard. A member that unlocks an attribute holds it until another takes it.
// The name is "" where the holder has left.
func (s *Simulation) Holders(id ObjectID) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.core.LockHolders(id)
}

// Filter is the text that a Member gave to [Where] when it subscribed to a Class.
type Filter struct {
	Member string `json:"member"`
	Class  string `json:"class"`
	Text   string `json:"text"`
}

// Filters returns the filters of the members that answer, by member and class.
func (in *Inspector) Filters(ctx context.Context) (filters []Filter, err error) {
	answered, _, err := in.ask(ctx, acm.Question{Filters: true}, nil)
	for _, r := range answered {
		for _, class := range slices.Sorted(maps.Keys(r.Answer.Filters)) {
			filters = append(filters, Filter{r.Answer.Status.Name, class, r.Answer.Filters[class]})
		}
	}
	return filters, err
}
