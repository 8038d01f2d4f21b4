package hla

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/model"
)

// handles caches what the RTI calls things. Only declared classes and kinds are looked up.
type handles struct {
	classOf        map[*model.Class]*class
	classes, kinds map[string]*class // by handle
	federateNames  map[string]string
	sender         sender // the latest
}

type sender struct {
	handle []byte
	name   string
}

func newHandles() handles {
	return handles{map[*model.Class]*class{}, map[string]*class{}, map[string]*class{}, map[string]string{}, sender{}}
}

// class is an object class or a kind.
type class struct {
	*model.Class
	handle    []byte
	members   [][]byte       // the handle of each slot
	slots     map[string]int // by handle
	published []bool         // by slot; nil if the class is not
}

func (l *link) find(name string, interaction bool) (c *model.Class, err error) {
	if interaction {
		c, err = l.config.Model.Kind(name)
	} else {
		c, err = l.config.Model.Class(name)
	}
	if err != nil {
		return nil, refusal.New(refusal.Unknown, "%w", err)
	}
	return c, nil
}

func (l *link) classNamed(name string, interaction bool) (*class, error) {
	found, err := l.find(name, interaction)
	if err != nil {
		return nil, err
	}
	return l.resolve(found, interaction)
}

// resolve returns a class with its handles.
func (l *link) resolve(of *model.Class, interaction bool) (*class, error) {
	if c := l.classOf[of]; c != nil {
		return c, nil
	}
	c, lookUp, byHandle := &class{Class: of, slots: map[string]int{}}, l.lookUpClass, l.classes
	if interaction {
		lookUp, byHandle = l.lookUpKind, l.kinds
	}
	if err := lookUp(c); err != nil {
		return nil, fmt.Errorf("looking up %s: %w", of.Name, err)
	}
	for slot, handle := range c.members {
		c.slots[string(handle)] = slot
	}
	l.classOf[of], byHandle[string(c.handle)] = c, c
	return c, nil
}

func (l *link) lookUpClass(c *class) error {
	found, err := ask[*pb.GetObjectClassHandleResponse](l, &pb.GetObjectClassHandleRequest{ObjectClassName: c.QualifiedName()})
	if err != nil {
		return err
	}
	c.handle = found.GetResult().GetData()
	requests := []pb.Message{&pb.GetAttributeHandleRequest{ObjectClass: found.Result, AttributeName: model.PrivilegeToDelete}}
	for _, a := range c.Attributes[1:] {
		requests = append(requests, &pb.GetAttributeHandleRequest{ObjectClass: found.Result, AttributeName: a.Name})
	}
	answers, err := fedpro.AskAll[*pb.GetAttributeHandleResponse](l.ctx, l.client, requests)
	for _, answer := range answers {
		c.members = append(c.members, answer.GetResult().GetData())
	}
	return err
}

func (l *link) lookUpKind(c *class) error {
	found, err := ask[*pb.GetInteractionClassHandleResponse](l, &pb.GetInteractionClassHandleRequest{InteractionClassName: c.QualifiedName()})
	if err != nil {
		return err
	}
	c.handle = found.GetResult().GetData()
	var requests []pb.Message
	for _, p := range c.Attributes {
		requests = append(requests, &pb.GetParameterHandleRequest{InteractionClass: found.Result, ParameterName: p.Name})
	}
	answers, err := fedpro.AskAll[*pb.GetParameterHandleResponse](l.ctx, l.client, requests)
	for _, answer := range answers {
		c.members = append(c.members, answer.GetResult().GetData())
	}
	return err
}

func (c *class) asObjectClass() *pb.ObjectClassHandle { return &pb.ObjectClassHandle{Data: c.handle} }

func (c *class) asKind() *pb.InteractionClassHandle {
	return &pb.InteractionClassHandle{Data: c.handle}
}

func (c *class) has(slots []int) bool {
	return !slices.ContainsFunc(slots, func(slot int) bool { return slot < 0 || slot >= len(c.Attributes) })
}

func (c *class) set(slots []int) *pb.AttributeHandleSet {
	set := new(pb.AttributeHandleSet)
	for _, slot := range slots {
		set.AttributeHandle = append(set.AttributeHandle, &pb.AttributeHandle{Data: c.members[slot]})
	}
	return set
}

// slotOf finds a member by its handle. Values mostly come in the order of their slots, so it tries a guess first.
func (c *class) slotOf(handle []byte, guess int) (slot int, ok bool) {
	if guess < len(c.members) && bytes.Equal(c.members[guess], handle) {
		return guess, true
	}
	slot, ok = c.slots[string(handle)]
	return slot, ok
}

// slotsIn leaves out what other federates have added to the class.
func (c *class) slotsIn(set *pb.AttributeHandleSet) (slots []int) {
	for _, handle := range set.GetAttributeHandle() {
		if slot, ok := c.slots[string(handle.GetData())]; ok {
			slots = append(slots, slot)
		}
	}
	return slots
}

func slotsWhere(c *model.Class, chosen func(slot int) bool) (slots []int) {
	for slot := range c.Attributes {
		if chosen(slot) {
			slots = append(slots, slot)
		}
	}
	return slots
}

func slotOf(c *model.Class, name string) (int, error) {
	slot, err := c.Slot(name)
	if err != nil {
		return 0, refusal.New(refusal.Unknown, "%w", err)
	}
	return slot, nil
}

func slotsOf(c *model.Class, names []string) (slots []int, err error) {
	slots = make([]int, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		slots[i], err = slotOf(c, names[i])
	}
	return slots, err
}

// nameOf returns a federate's name. The RTI itself has none, and neither has one that left before we asked,
// so their handles stand in.
func (l *link) nameOf(federate *pb.FederateHandle) string {
	handle := federate.GetData()
	if l.sender.name != "" && bytes.Equal(handle, l.sender.handle) {
		return l.sender.name
	}
	name, ok := l.federateNames[string(handle)]
	if !ok {
		name = hex.EncodeToString(handle)
		if answer, err := ask[*pb.GetFederateNameResponse](l, &pb.GetFederateNameRequest{Federate: federate}); err == nil {
			name = answer.Result
		}
		l.federateNames[string(handle)] = name
	}
	l.sender = sender{append(l.sender.handle[:0], handle...), name}
	return name
}
