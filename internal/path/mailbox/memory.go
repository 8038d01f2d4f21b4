package mailbox

import (
	"sync"
	"time"

	"github.com/alsp/alsp/internal/wire"
)

// rooms are the boards of this process, by name.
var rooms = struct {
	sync.Mutex
	byName map[string]*room
}{byName: map[string]*room{}}

type room struct {
	shared board
	name   string
	users  int
	locked [MaxMembers]bool
	rings  [MaxMembers][]byte
	bells  [MaxMembers]chan struct{}
}

// guest is one member's use of a room.
type guest struct {
	*room
	timer *time.Timer
}

// OpenMemory attaches to the board of the given name within this process.
func OpenMemory(name string, id wire.NodeID) (*Path, error) {
	rooms.Lock()
	r := rooms.byName[name]
	if r == nil {
		r = &room{name: name}
		rooms.byName[name] = r
	}
	r.users++
	rooms.Unlock()
	return attach(guest{r, time.NewTimer(0)}, id, true)
}

func (r *room) board() *board { return &r.shared }

func (r *room) ring(index int) []byte { return r.rings[index] }

func (r *room) lock(index int) bool { return !r.swapLock(index, true) }

func (r *room) unlock(index int) { r.swapLock(index, false) }

func (r *room) swapLock(index int, locked bool) (was bool) {
	rooms.Lock()
	defer rooms.Unlock()
	was, r.locked[index] = r.locked[index], locked
	return was
}

func (r *room) provide(index int) (err error) {
	if r.rings[index] == nil {
		r.bells[index] = make(chan struct{}, 1)
		r.rings[index], err = newRing()
	}
	return err
}

func (g guest) sleep(index int, _ uint32, limit time.Duration) {
	g.timer.Reset(limit)
	select {
	case <-g.bells[index]:
	case <-g.timer.C:
	}
	g.timer.Stop()
}

func (r *room) wake(index int) {
	select {
	case r.bells[index] <- struct{}{}:
	default:
	}
}

func (r *room) close() error {
	rooms.Lock()
	defer rooms.Unlock()
	if r.users--; r.users > 0 {
		return nil
	}
	delete(rooms.byName, r.name)
	for _, ring := range r.rings {
		if ring != nil {
			freeRing(ring)
		}
	}
	return nil
}
