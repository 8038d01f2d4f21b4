package hla

import (
	"github.com/alsp/alsp/internal/acm"
)

// amendStatus adds what only the server knows of a federate: its connection, and the synchronisation points.
func (f *federate) amendStatus(s *acm.MemberStatus) {
	for _, p := range f.syncPoints.open {
		if _, achieved := p.achieved[f.name]; achieved && f.time.wait == polling {
			s.Mode, s.Label, s.WaitingFor = acm.Syncing.String(), p.label, f.lateFor(p)
			break
		}
	}
	if left, broken := f.session.Broken(); broken {
		s.Mode, s.Label, s.ResumeWithin = "disconnected", "", left.Seconds()
	}
}

// lateFor names the others that have yet to achieve a point.
func (f *federate) lateFor(p *syncPoint) []string {
	names := []string{}
	for _, m := range f.federates() {
		if _, achieved := p.achieved[m.name]; !achieved && p.includes(m.name) {
			names = append(names, m.name)
		}
	}
	return names
}
