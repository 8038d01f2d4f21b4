package acm

import (
	"errors"
	"testing"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/wire"
)

func TestAProbeSaysThatMembersAreOfAnotherRelease(t *testing.T) {
	for role, want := range map[byte]error{roleProbe: nil, roleProbe + 1: ErrConflict} {
		p := &Probe{nodes: map[wire.Peer]*Respondent{0: {}}}
		p.Data(0, record.End(record.Begin(nil, record.Hello, record.Dispatch).Int(protocol-1).Byte(role)))
		if err := p.Foreign(); !errors.Is(err, want) {
			t.Errorf("role %d: got %v, want %v", role, err, want)
		}
	}
}
