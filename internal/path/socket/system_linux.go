package socket

import (
	"io"
	"net"
	"os"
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

	mu    sync.Mutex
	conns map[int32]*Conn
}

func newSystem() (*system, error) {
	s := &system{conns: map[int32]*Conn{}, bell: -1}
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
	s.conns[int32(fd)] = c
	return &descriptor{system: s, fd: fd}
}

func (s *system) wait(ready []*Conn, limit time.Duration) (_ []*Conn, woken bool) {
	var count int
	if milliseconds := int((max(limit, 0) + time.Millisecond - 1) / time.Millisecond); !spin.Raw(limit) {
		count, _ = unix.EpollWait(s.epoll, s.events[:], milliseconds)
	} else {
		n, _, _ := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(s.epoll), uintptr(unsafe.Pointer(&s.events[0])), uintptr(len(s.events)), uintptr(milliseconds), 0, 0)
		count = int(n)
	}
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
		} else if c := s.conns[event.Fd]; c != nil {
			ready = append(ready, c)
		}
	}
	return ready, woken
}

func (s *system) wake() { _, _ = unix.Write(s.bell, []byte{1, 0, 0, 0, 0, 0, 0, 0}) }

func (s *system) close() {
	_ = unix.Close(s.epoll)
	_ = unix.Close(s.bell)
}

type descriptor struct {
	system *system
	fd     int
	full   bool
}

func (d *descriptor) transfer(call uintptr, p []byte, flags uintptr) (int, syscall.Errno) {
	n, _, errno := unix.RawSyscall6(call, uintptr(d.fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), flags, 0, 0)
	return max(int(n), 0), errno
}

func (d *descriptor) read(p []byte) (int, error) {
	n, errno := d.transfer(unix.SYS_RECVFROM, p, unix.MSG_DONTWAIT)
	if n == 0 && errno == 0 {
		return 0, io.EOF
	}
	return n, failure(errno)
}

func (d *descriptor) write(p []byte) (int, error) {
	n, errno := d.transfer(unix.SYS_SENDTO, p, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL)
	if full := n < len(p); full != d.full {
		events := uint32(unix.EPOLLIN)
		if d.full = full; full {
			events |= unix.EPOLLOUT
		}
		_ = d.system.watch(unix.EPOLL_CTL_MOD, d.fd, events)
	}
	return n, failure(errno)
}

func failure(errno syscall.Errno) error {
	if errno == 0 || errno == unix.EAGAIN || errno == unix.EINTR {
		return nil
	}
	return errno
}

func (d *descriptor) close() {
	d.system.mu.Lock()
	defer d.system.mu.Unlock()
	delete(d.system.conns, int32(d.fd))
	_ = d.system.watch(unix.EPOLL_CTL_DEL, d.fd, 0)
	_ = unix.Close(d.fd)
}
