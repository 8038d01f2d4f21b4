package text

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/syntax"
)

// remoteState is the alsp.State of the simulation at the other end. It is called during a wait.
type remoteState struct{ *session }

func (s remoteState) Save(label string, at alsp.Time) ([]byte, error) {
	s.say(s.begin("save").name(label).stamp(at))
	s.in.endWait()
	defer s.in.beginWait()
	statement, err := s.read()
	if err != nil {
		if refusal.CodeOf(err) != "" {
			s.refuse(s.in.number, err)
		}
		return nil, fmt.Errorf("no saved statement came: %w", err)
	}
	if statement.Verb != syntax.Saved {
		// Like any statement behind a wait, it is carried out when the wait is over.
		s.in.again = true
		return nil, fmt.Errorf("line %d is not saved {...}", s.in.number)
	}
	return bytes.Clone(statement.JSON), nil
}

func (s remoteState) Restore(label string, at alsp.Time, state []byte) error {
	l := bytes.NewBuffer(append(s.begin("restore").name(label).stamp(at), ' '))
	if err := json.Compact(l, state); err != nil {
		return fmt.Errorf("the state in save %q is not JSON, so this simulation did not write it: %w", label, err)
	}
	s.say(l.Bytes())
	return nil
}
