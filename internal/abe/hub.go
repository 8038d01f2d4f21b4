package abe

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/path/socket"
	"github.com/alsp/alsp/internal/path/spin"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// hub is the state of an ABE. It works in turns: read all that has come, then write what is due.
type hub struct {
	self    relay
	log     *slog.Logger
	grace   time.Duration
	now     time.Duration
	ports   []*port
	trunks  []*port // the ports that are links of the tree
	pending []*port // those with output that has not been offered to the connection
	uplinks []*uplink
	meshes  []*mesh

	nodes          map[wire.NodeID]*node
	confederations map[string]*confederation
	freeIndexes    []int
	absent         []*node // in the order in which their grace ends
	departed       stream.Departed
	own            bool // it serves one member, which connects to NATS itself
	strays         map[wire.NodeID]bool

	unseen    map[wire.NodeID]unseen
	excused   stream.Departed // the nodes that nobody waits for
	echoes    []*echo
	lastToken uint64
	settledAt time.Duration
	beatAt    time.Duration
	lookedAt  time.Duration // at the absent

	frame  wire.Buffer
	onward []*port
}

// port is one connection. Its first frame shows whether a member or an ABE is at the other end.
type port struct {
	conn   *socket.Conn
	name   string
	closed bool
	table  link.Table[*node] // by the other end's indexes

	member *node
	hold

	uplink       *uplink
	mesh         *mesh
	site         wire.NodeID // at the other end, on a mesh
	own          bool        // the other end is a member's own ABE
	introduced   bool        // we have sent our Relays
	behind       []relay     // not empty once it is a trunk
	pulse        link.Pulse
	troubles     []link.Trouble // on the other side, as of the last Pong
	told         []link.Trouble // on this side, likewise
	destinations wire.Buffer
	count        int // of the destinations
}

func newHub(name string, o Options) *hub {
	h := &hub{
		self: relay{id: rand.Uint64(), name: name}, log: o.Logger, grace: o.Grace, now: spin.Now(),
		nodes: map[wire.NodeID]*node{}, confederations: map[string]*confederation{}, unseen: map[wire.NodeID]unseen{},
		own: o.own, strays: map[wire.NodeID]bool{},
	}
	if o.Restarted {
		h.unsettle()
	}
	return h
}

func (p *port) isTrunk() bool { return len(p.behind) > 0 }

func (h *hub) open(conn *socket.Conn, p *port) {
	p.conn, conn.Owner = conn, p
	h.ports = append(h.ports, p)
	if p.uplink != nil || p.mesh != nil {
		h.introduce(p)
	}
}

func (h *hub) startTurn() {
	h.now = spin.Now()
	h.renewGrace()
}

func (h *hub) serve(p *port) {
	if p.closed {
		return
	}
	if err := p.conn.Receive(func(frame []byte) error { return h.handle(p, frame) }); err != nil {
		h.close(p, err)
	} else if p.blocked {
		h.pend(p, wire.Urgent)
	}
}

// finishTurn returns how long the next turn can wait.
func (h *hub) finishTurn() time.Duration {
	next := min(h.watchLinks(), h.expireAbsent(), h.advanceEchoes())
	return min(next, h.write()) - h.now
}

// never is later than any deadline.
func (h *hub) never() time.Duration { return h.now + time.Minute }

func (h *hub) handle(p *port, frame []byte) error {
	r := wire.NewReader(frame)
	kind := r.Byte()
	switch {
	case p.member == nil && (kind == link.Relays || kind == link.Loop):
		return h.onTopology(p, kind, &r)
	case p.member == nil && !p.isTrunk() && (kind != link.Up || p.introduced):
		r.Fail()
	case kind == link.Route:
		h.route(p, &r)
	case kind == link.Hint:
		h.onHint(p, &r)
	case kind == link.Echo || kind == link.Answer:
		h.onEcho(p, kind, &r)
	case kind == link.Ping:
		h.pong(p, h.ownTroubles())
	case kind == link.Pong:
		p.troubles = link.ReadPong(&r)
	default:
		return h.onMembership(p, kind, &r)
	}
	return r.Err()
}

// send queues a frame that is neither held back nor dropped.
func (h *hub) send(p *port, frame wire.Buffer) {
	h.frame = frame
	p.conn.Queue(frame)
	h.pend(p, wire.Urgent)
}

// flood sends a frame on every link of the tree that its source feeds.
func (h *hub) flood(source *port, frame wire.Buffer) {
	for _, p := range h.trunks {
		if source.feeds(p) {
			h.send(p, frame)
		}
	}
}

func remove[T comparable](list []T, item T) []T {
	if i := slices.Index(list, item); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}

func (h *hub) close(p *port, cause error) {
	if p.closed {
		return
	}
	p.closed = true
	p.conn.Flush()
	p.conn.Close()
	h.ports = remove(h.ports, p)
	switch {
	case errors.Is(cause, wire.ErrMalformed) || errors.Is(cause, errFull) || errors.Is(cause, errStuck):
		h.log.Warn("closed a connection", "with", p.name, "cause", cause)
	case p.isTrunk() && p.uplink == nil:
		h.log.Log(context.Background(), p.level(), "lost a link", "with", p.name, "cause", cause)
	}
	if p.member != nil && p.member.via == p {
		h.onDisconnect(p.member, cause)
	}
	if p.isTrunk() {
		h.prune(p)
	}
	if p.uplink != nil {
		h.setProblem(p.uplink, cause)
		p.uplink.ended <- cause
	}
}

func (h *hub) shutDown() {
	for _, p := range h.ports {
		p.conn.Flush()
		p.conn.Close()
	}
	h.ports, h.trunks, h.nodes = nil, nil, nil
}
