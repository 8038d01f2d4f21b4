package hla

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/wire"
)

// saved is the link's part of a save. Users keep saves, so a field may be added but never renamed or reused.
type saved struct {
	State                     []byte
	Lookahead, Now, Requested alsp.Time
	ByEvent, Delivered        bool
	Subscribed                []byte
	Packed                    []byte
	Registered                store.Numbers
	Agenda                    []savedTask
	Ties                      []savedTie
	Points                    map[string]savedPoint
	Postponed                 []savedCall

	// The first saves had these in place of Packed and Registered.
	Objects []savedObject
	Numbers map[uint64]bool
}

type savedTask struct {
	Task   task
	Object []byte // its handle
}

type savedTie struct {
	What   alsp.EventType
	Kind   string
	Object []byte
	Slots  []int
	Values [][]byte
	At     alsp.Time
	From   string
	Tagged bool
}

type savedPoint struct {
	Announced, Achieved bool
	Passed              int
}

type savedCall struct {
	Type protoreflect.FullName
	Data []byte
}

func decodeSaved(part []byte) (*saved, error) {
	s := new(saved)
	return s, gob.NewDecoder(bytes.NewReader(part)).Decode(s)
}

func (l *link) capture(label string, postponed []pb.Message) (_ []byte, err error) {
	if l.config.State == nil {
		return nil, errors.New("it takes no part in saves")
	}
	if !l.stepping || !l.advancing || len(l.unregistered) > 0 {
		return nil, errBusy
	}
	s := saved{
		Lookahead: l.config.Lookahead, Now: l.now, Requested: l.requested, ByEvent: l.byEvent, Delivered: l.delivered,
		Subscribed: l.subscribed.Append(nil), Packed: l.packObjects(), Registered: l.numbers, Points: map[string]savedPoint{},
	}
	if s.State, err = l.config.State.Save(label, l.now); err != nil {
		return nil, err
	}
	for _, t := range l.agenda {
		if t.object == nil || !t.object.gone {
			s.Agenda = append(s.Agenda, savedTask{t, t.object.handleData()})
		}
	}
	for _, a := range l.ties {
		if a.object == nil || !a.object.gone {
			s.Ties = append(s.Ties, saveTie(a))
		}
	}
	for label, p := range l.points {
		s.Points[label] = savedPoint{p.announced, p.achieved, p.passed}
	}
	for _, request := range postponed {
		data, _ := proto.Marshal(request) // it has been encoded before
		s.Postponed = append(s.Postponed, savedCall{proto.MessageName(request), data})
	}
	var part bytes.Buffer
	err = gob.NewEncoder(&part).Encode(&s)
	return part.Bytes(), err
}

func (o *object) handleData() []byte {
	if o == nil {
		return nil
	}
	return o.handle.Data
}

func saveTie(a arrival) savedTie {
	s := savedTie{What: a.what, Kind: a.class.Name, Object: a.object.handleData(), At: a.at, From: a.from, Tagged: a.tagged}
	for _, v := range a.values {
		s.Slots, s.Values = append(s.Slots, v.slot), append(s.Values, v.data)
	}
	return s
}

// install follows the RTI's restore. The link is then in the wait that the save interrupted.
func (l *link) install(label string, s *saved) error {
	l.started, l.stash, l.early, l.sender = true, nil, nil, sender{}
	at, err := ask[*pb.QueryLogicalTimeResponse](l, &pb.QueryLogicalTimeRequest{})
	if err != nil {
		return err
	}
	if now := l.decode(at.Result); now < l.decode(l.encode(s.Now)) || now > l.decode(l.encode(s.Requested)) {
		return fmt.Errorf("%w: the RTI's save of that label is from %v, and ours from %v", alsp.ErrConflict, now, s.Now)
	}
	l.now, l.requested, l.advancing, l.byEvent, l.delivered = s.Now, s.Requested, true, s.ByEvent, s.Delivered
	l.objects, l.arrivals, l.agenda, l.points = newObjects(), arrivals{}, nil, map[string]*point{}
	for number := range s.Numbers {
		l.numbers.Add(number)
	}
	maps.Copy(l.numbers, s.Registered)
	for label, p := range s.Points {
		l.points[label] = &point{p.Announced, p.Achieved, p.Passed}
	}
	for _, step := range []func(*saved) error{l.installSubscriptions, l.installObjects, l.installPlans, l.installCalls} {
		if err := step(s); err != nil {
			return err
		}
	}
	return l.config.State.Restore(label, l.now, s.State)
}

func (l *link) installSubscriptions(s *saved) (err error) {
	m, r := l.config.Model, wire.NewReader(s.Subscribed)
	l.subscribed = interest.Compile(interest.Read(&r), m, nil, true)
	err = r.Err()
	for i := 0; i < len(m.Classes) && err == nil; i++ {
		if l.subscribed.Wants[i] != nil {
			_, err = l.resolve(m.Classes[i], false)
		}
	}
	for i := 0; i < len(m.Kinds) && err == nil; i++ {
		if l.subscribed.Passes[i] {
			_, err = l.resolve(m.Kinds[i], true)
		}
	}
	return err
}

func (l *link) installPlans(s *saved) (err error) {
	for _, t := range s.Agenda {
		o := l.byHandle.get(t.Object)
		if t.Task.object = o; t.Task.Job != reconsidering && (o == nil || !o.class.has(t.Task.Slots)) {
			return fmt.Errorf("%w: a saved task does not fit its object", wire.ErrMalformed)
		}
		l.agenda = append(l.agenda, t.Task)
	}
	for _, t := range s.Ties {
		a := arrival{what: t.What, object: l.byHandle.get(t.Object), at: t.At, from: t.From, tagged: t.Tagged}
		if a.class, err = l.classNamed(t.Kind, t.What == alsp.Interaction); err != nil {
			return err
		}
		if len(t.Values) != len(t.Slots) || !a.class.has(t.Slots) || t.What != alsp.Interaction && (a.object == nil || a.object.class != a.class) {
			return fmt.Errorf("%w: a saved event does not fit %s", wire.ErrMalformed, t.Kind)
		}
		for i, slot := range t.Slots {
			a.values = append(a.values, value{slot, t.Values[i]})
		}
		l.hold(a)
	}
	return nil
}

func (l *link) installCalls(s *saved) error {
	var requests []pb.Message
	for _, call := range s.Postponed {
		kind, err := protoregistry.GlobalTypes.FindMessageByName(call.Type)
		if err != nil {
			return err
		}
		request := kind.New().Interface()
		if err := proto.Unmarshal(call.Data, request); err != nil {
			return err
		}
		requests = append(requests, request)
	}
	return l.sendAll(requests)
}
