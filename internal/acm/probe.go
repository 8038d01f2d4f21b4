package acm

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/wire"
)

// Probe questions the members of a confederation without joining it, so nobody waits for it and it waits for
// nobody. It is the wire.Receiver of its network.
type Probe struct {
	net    wire.Sender
	ready  bool
	nodes  map[wire.Peer]*Respondent
	number uint64
	gone   []Respondent // who answered the latest question and then left
}

// Respondent is a node that a Probe can see.
type Respondent struct {
	ID wire.NodeID
	// Name is empty until it has said hello.
	Name string
	// Answer is its answer to the latest question, or nil.
	Answer *Answer
	// Asked says that the latest question went to it.
	Asked bool
	// Bystander says that it is no member: another probe, or one that has resigned.
	Bystander bool

	foreign error // it is a member, of a release that we cannot question
}

// NewProbe returns a probe that sees no nodes yet.
func NewProbe(net wire.Sender) *Probe { return &Probe{net: net, nodes: map[wire.Peer]*Respondent{}} }

// Up implements wire.Receiver.
func (p *Probe) Up(peer wire.Peer, id wire.NodeID) {
	p.nodes[peer] = &Respondent{ID: id}
	p.net.Optional(peer)
	p.hello(peer)
}

func (p *Probe) hello(peer wire.Peer) {
	p.send(peer, record.Begin(nil, record.Hello, record.Dispatch).Int(protocol).Byte(roleProbe))
}

func (p *Probe) send(peer wire.Peer, b wire.Buffer) {
	p.net.Send([]wire.Peer{peer}, record.End(b), wire.Urgent)
}

// Ready implements wire.Receiver.
func (p *Probe) Ready() { p.ready = true }

// IsReady reports whether the probe has seen every node that was there before it.
func (p *Probe) IsReady() bool { return p.ready }

// Down implements wire.Receiver.
func (p *Probe) Down(peer wire.Peer, _ string) {
	if node := p.nodes[peer]; node.Answer != nil {
		p.gone = append(p.gone, *node)
	}
	delete(p.nodes, peer)
}

// Data implements wire.Receiver.
func (p *Probe) Data(from wire.Peer, data []byte) {
	node := p.nodes[from]
	record.Each(data, func(r *record.Record) {
		switch body := wire.NewReader(r.Body); r.Kind {
		case record.Hello:
			node.greeted(&body)
		case record.Goodbye:
			node.Bystander = true
		case record.Restart: // its new core has never heard of us
			p.send(from, append(wire.Buffer(nil), r.Whole...))
			p.hello(from)
		case record.Answer:
			if answer := new(Answer); body.Uint() == p.number && json.Unmarshal(body.Bytes(), answer) == nil {
				node.Answer = answer
			}
		}
	})
}

func (r *Respondent) greeted(hello *wire.Reader) {
	version, role := hello.Int(), hello.Byte()
	if r.Bystander = version != protocol || role == roleProbe; !r.Bystander {
		r.Name = hello.Text()
	} else if role != roleProbe {
		r.foreign = fmt.Errorf("%w: its members speak version %d of the protocol and this program %d: use their release", ErrConflict, version, protocol)
	}
}

// Foreign returns an error if a member is in sight that speaks another version of the protocol.
func (p *Probe) Foreign() (err error) {
	for _, node := range p.nodes {
		err = cmp.Or(err, node.foreign)
	}
	return err
}

// Ask puts a question to the chosen nodes, and forgets the answers to the last one.
func (p *Probe) Ask(q Question, choose func(*Respondent) bool) {
	p.number, p.gone = p.number+1, nil
	text, _ := json.Marshal(q) // it holds nothing that could fail
	for peer, node := range p.nodes {
		if node.Asked = !node.Bystander && choose(node); node.Asked {
			p.send(peer, record.Begin(nil, record.Ask, record.Dispatch).Uint(p.number).Bytes(text))
		}
		node.Answer = nil
	}
}

// Respondents returns the members that were asked the latest question and have answered or are still there, in no order.
func (p *Probe) Respondents() (asked []Respondent) {
	for _, node := range p.nodes {
		if node.Answer != nil || node.Asked && !node.Bystander {
			asked = append(asked, *node)
		}
	}
	return append(asked, p.gone...)
}
