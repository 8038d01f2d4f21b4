package socket

import (
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/alsp/alsp/internal/path/spin"
)

// system is an epoll set. Calls that cannot block are made raw, which spares the scheduler's bookkeeping.
type system struct {
	epoll, bell int
	events      [128]unix.EpollEvent
	parking     *os.File // the epoll set, once Go's poller watches it

	mu    sync.Mutex
	conns map[int32]*descriptor
	few   []*descriptor // all of them, while they are at most fewSockets
}

func newSystem() (*system, error) {
	s := &system{conns: map[int32]*descriptor{}, bell: -1}
	var err error
	if s.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err == nil {
		s.bell, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	}
	if err == nil {
		err = s.watch(unix.EPOLL_CTL_ADD, s.bell, unix.EPOLLIN)
	}
	if err != nil {
		s.close()
		return nil, os.NewSyscallError("epoll", err)
	}
	return s, nil
}

func (s *system) watch(op, fd int, events uint32) error {
	return unix.EpollCtl(s.epoll, op, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)})
}

// adopt returns nil, and leaves raw as it was, unless it is a plain socket.
func (s *system) adopt(raw net.Conn, c *Conn) endpoint {
	plain, ok := raw.(syscall.Conn)
	if !ok {
		return nil
	}
	fd := -1
	if control, err := plain.SyscallConn(); err == nil {
		_ = control.Control(func(original uintptr) { fd, _ = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) })
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watch(unix.EPOLL_CTL_ADD, fd, unix.EPOLLIN) != nil {
		_ = unix.Close(fd)
		return nil
	}
	_ = raw.Close()
	d := &descriptor{system: s, fd: fd, conn: c}
	s.conns[int32(fd)] = d
	if len(s.conns) == len(s.few)+1 && len(s.conns) <= fewSockets {
		s.few = append(s.few, d)
	}
	return d
}

// fewSockets are cheaper to try one by one than to ask epoll about and then read.
const fewSockets = 3

func (s *system) hasFew() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.few) == len(s.conns)
}

// tryFew adds the sockets that have read ahead, and reports whether that was a full look.
func (s *system) tryFew(ready []*Conn, fetch bool) (_ []*Conn, looked bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	looked = fetch && len(s.few) == len(s.conns)
	for _, d := range s.few {
		if d.muted.Load() {
			looked = false
			continue
		}
		if looked && !d.full.Load() {
			d.readAhead()
		}
		if d.hasReadAhead() {
			ready = append(ready, d.conn)
		}
		looked = looked && !d.full.Load()
	}
	return ready, looked
}

// wait returns the connections that need attention. rung says that the bell may have been rung.
func (s *system) wait(ready []*Conn, limit time.Duration, long, rung bool) (_ []*Conn, woken bool) {
	ready, looked := s.tryFew(ready, limit <= 0 && !rung)
	if looked {
		return ready, false
	}
	if len(ready) > 0 {
		limit = 0
	}
	ahead := len(ready)
	count := s.poll(limit, long)
	if count <= 0 {
		return ready, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, event := range s.events[:count] {
		if int(event.Fd) == s.bell {
			var rings [8]byte
			_, _ = unix.Read(s.bell, rings[:])
			woken = true
		} else if d := s.conns[event.Fd]; d != nil && !slices.Contains(ready[:ahead], d.conn) {
			d.emptyUntil = 0
			ready = append(ready, d.conn)
		}
	}
	return ready, woken
}

// poll returns the number of events.
func (s *system) poll(limit time.Duration, long bool) (count int) {
	switch {
	case spin.Raw(limit):
		n, _, _ := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(s.epoll), uintptr(unsafe.Pointer(&s.events[0])), uintptr(len(s.events)), uintptr(milliseconds(limit)), 0, 0)
		count = int(n)
	case long || spin.Shared():
		count = s.park(limit)
	default:
		count = s.block(limit)
	}
	return count
}

func milliseconds(d time.Duration) int {
	return int((max(d, 0) + time.Millisecond - 1) / time.Millisecond)
}

func (s *system) block(limit time.Duration) int {
	count, _ := unix.EpollWait(s.epoll, s.events[:], milliseconds(limit))
	return count
}

// park sleeps in Go's poller. That holds no thread, and spares the runtime's monitor, which wakes
// some sixty times whenever a thread blocks in a system call.
func (s *system) park(limit time.Duration) (count int) {
	if s.parking == nil {
		fd, err := unix.FcntlInt(uintptr(s.epoll), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil { // out of descriptors
			return s.block(limit)
		}
		_ = unix.SetNonblock(fd, true)
		s.parking = os.NewFile(uintptr(fd), "epoll")
	}
	if !spin.Shared() {
		defer s.unpark() // or every arrival would also wake a thread in Go's poller
	}
	if file, err := s.parking.SyscallConn(); err == nil && s.parking.SetReadDeadline(time.Now().Add(limit)) == nil {
		_ = file.Read(func(uintptr) bool {
			count = s.poll(0, false)
			return count > 0
		})
	}
	return count
}

func (s *system) unpark() {
	if s.parking != nil {
		_ = s.parking.Close()
		s.parking = nil
	}
}

func (s *system) wake() { _, _ = unix.Write(s.bell, []byte{1, 0, 0, 0, 0, 0, 0, 0}) }

func (s *system) close() {
	s.unpark()
	_ = unix.Close(s.epoll)
	_ = unix.Close(s.bell)
}
