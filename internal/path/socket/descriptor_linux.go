package socket

import (
	"io"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/alsp/alsp/internal/path/spin"
)

// descriptor is a plain socket.
type descriptor struct {
	system *system
	fd     int
	conn   *Conn
	full   atomic.Bool
	muted  atomic.Bool

	// Guarded by the system's mutex, since a waiter reads ahead beside the connection's user.
	ahead      []byte
	aheadErr   error
	emptyUntil time.Duration
	buffer     [2 << 10]byte
}

func (d *descriptor) transfer(call uintptr, p []byte, flags uintptr) (int, syscall.Errno) {
	n, _, errno := unix.RawSyscall6(call, uintptr(d.fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), flags, 0, 0)
	return max(int(n), 0), errno
}

// staysEmpty is how long a socket that was read dry is not tried again, unless the Poller finds something.
// Its caller is about to wait anyway, and a look in between only keeps the core from whoever is to answer.
const staysEmpty = 25 * time.Microsecond

func (d *descriptor) receive(p []byte) (int, error) {
	n, errno := d.transfer(unix.SYS_RECVFROM, p, unix.MSG_DONTWAIT)
	if n == 0 && errno == 0 {
		return 0, io.EOF
	}
	if d.emptyUntil = 0; n > 0 && n < len(p) {
		d.emptyUntil = spin.Now() + staysEmpty
	}
	return n, failure(errno)
}

func (d *descriptor) hasReadAhead() bool { return len(d.ahead) > 0 || d.aheadErr != nil }

func (d *descriptor) readAhead() {
	if !d.hasReadAhead() {
		var n int
		n, d.aheadErr = d.receive(d.buffer[:])
		d.ahead = d.buffer[:n]
	}
}

func (d *descriptor) read(p []byte) (int, error) {
	d.system.mu.Lock()
	defer d.system.mu.Unlock()
	n := copy(p, d.ahead)
	switch d.ahead = d.ahead[n:]; {
	case n == len(p) || n > 0 && d.emptyUntil != 0:
		return n, nil
	case d.aheadErr != nil:
		return 0, d.aheadErr
	case d.emptyUntil != 0 && spin.Now() < d.emptyUntil:
		return 0, nil
	}
	more, err := d.receive(p[n:])
	if n > 0 {
		d.aheadErr, err = err, nil
	}
	return n + more, err
}

func (d *descriptor) write(p []byte) (int, error) {
	n, errno := d.transfer(unix.SYS_SENDTO, p, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL)
	if full := n < len(p); full != d.full.Load() {
		d.full.Store(full)
		d.rewatch()
	}
	return n, failure(errno)
}

func (d *descriptor) mute(muted bool) {
	d.muted.Store(muted)
	d.rewatch()
}

func (d *descriptor) rewatch() {
	d.system.mu.Lock() // one goroutine may write while another mutes
	defer d.system.mu.Unlock()
	events := uint32(unix.EPOLLIN)
	if d.full.Load() {
		events |= unix.EPOLLOUT
	}
	if d.muted.Load() {
		events |= unix.EPOLLET
	}
	_ = d.system.watch(unix.EPOLL_CTL_MOD, d.fd, events)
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
	d.system.few = slices.DeleteFunc(d.system.few, func(o *descriptor) bool { return o == d })
	_ = d.system.watch(unix.EPOLL_CTL_DEL, d.fd, 0)
	_ = unix.Close(d.fd)
}
