//go:build unix

package fedpro

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/alsp/alsp/internal/path/spin"
)

// direct adds to a plain socket a write that never blocks and a read that polls before it sleeps.
// One goroutine at a time may read, and one may write. The callbacks are fields so that they are allocated once.
type direct struct {
	raw     syscall.RawConn
	spinner *spin.Spinner

	onReadable func(fd uintptr) bool
	fd         int
	room       []byte
	spinNow    bool
	got        int
	readErr    error

	onWritable func(fd uintptr) bool
	data       []byte
	written    int
}

func newDirect(conn net.Conn, spinner *spin.Spinner) *direct {
	socket, ok := conn.(*net.TCPConn)
	if !ok {
		return nil
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil
	}
	d := &direct{raw: raw, spinner: spinner}
	d.onReadable = func(fd uintptr) bool {
		d.fd = int(fd)
		if !d.tryRead() && d.spinNow {
			d.spinNow = false
			d.spinner.Wait(0, d.tryRead, func(time.Duration, bool) bool { return false }) // Go's poller does the sleeping
		}
		return !errors.Is(d.readErr, syscall.EAGAIN)
	}
	d.onWritable = func(fd uintptr) bool {
		d.written, _ = syscall.Write(int(fd), d.data)
		return true
	}
	return d
}

func (d *direct) tryRead() bool {
	for {
		if d.got, d.readErr = syscall.Read(d.fd, d.room); !errors.Is(d.readErr, syscall.EINTR) {
			return !errors.Is(d.readErr, syscall.EAGAIN)
		}
	}
}

func (d *direct) read(room []byte, poll bool) (int, error) {
	d.room, d.spinNow = room, poll
	switch err := d.raw.Read(d.onReadable); {
	case err != nil:
		return 0, err
	case d.readErr != nil:
		return 0, os.NewSyscallError("read", d.readErr)
	case d.got == 0:
		return 0, io.EOF
	}
	return d.got, nil
}

// tryWrite returns how much the socket took. A failure shows when the rest is written.
func (d *direct) tryWrite(data []byte) int {
	d.data, d.written = data, 0
	_ = d.raw.Write(d.onWritable)
	d.data = nil
	return max(d.written, 0)
}
