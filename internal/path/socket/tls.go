package socket

import (
	"crypto/tls"
	"errors"
	"net"
	"syscall"
)

// sealAtOnce bounds what is encrypted before the socket has shown that it takes more.
const sealAtOnce = 128 << 10

// errNothingYet is temporary, so TLS keeps what it has of a record and can be asked again.
const errNothingYet = syscall.EAGAIN

// Underlay wraps a socket that TLS is to run over, so that a Poller can later take it from under the TLS.
func Underlay(raw net.Conn) net.Conn { return &underlay{Conn: raw} }

type underlay struct {
	net.Conn
	direct   endpoint // nil until a Poller has the socket
	unsent   []byte
	writeErr error
}

func (u *underlay) Read(p []byte) (int, error) {
	if u.direct == nil {
		return u.Conn.Read(p)
	}
	n, err := u.direct.read(p)
	if n == 0 && err == nil {
		err = errNothingYet
	}
	return n, err
}

// Write takes everything, since TLS cannot go on after a short write.
func (u *underlay) Write(p []byte) (int, error) {
	if u.direct == nil {
		return u.Conn.Write(p)
	}
	u.unsent = append(u.unsent, p...)
	return len(p), nil
}

// drain reports whether the socket has taken all that was written.
func (u *underlay) drain() bool {
	if len(u.unsent) > 0 && u.writeErr == nil {
		var n int
		n, u.writeErr = u.direct.write(u.unsent)
		u.unsent = append(u.unsent[:0], u.unsent[n:]...)
	}
	return len(u.unsent) == 0
}

// sealed is TLS over a socket that is read and written directly. One goroutine at a time may use it.
type sealed struct {
	*underlay
	tls     *tls.Conn
	flag    func()
	readErr error
}

// seal returns nil, and leaves conn as it was, unless it is TLS over an Underlay that the system can adopt.
func (s *system) seal(conn net.Conn, c *Conn, flag func()) endpoint {
	secured, ok := conn.(*tls.Conn)
	if !ok {
		return nil
	}
	u, ok := secured.NetConn().(*underlay)
	if !ok {
		return nil
	}
	if u.direct = s.adopt(u.Conn, c); u.direct == nil {
		return nil
	}
	flag() // TLS may have read beyond the greeting
	return &sealed{underlay: u, tls: secured, flag: flag}
}

// read also sends what is left over, as it follows every report of the Poller.
func (s *sealed) read(p []byte) (n int, err error) {
	s.drain()
	for err = s.readErr; n < len(p) && err == nil; {
		var more int
		more, err = s.tls.Read(p[n:])
		n += more
	}
	if errors.Is(err, errNothingYet) {
		return n, nil
	}
	if s.readErr = err; n == 0 {
		return 0, err
	}
	s.flag() // what TLS still holds, the socket does not show
	return n, nil
}

func (s *sealed) write(p []byte) (n int, err error) {
	for s.drain() && n < len(p) && err == nil {
		var more int
		more, err = s.tls.Write(p[n:min(n+sealAtOnce, len(p))])
		n += more
	}
	return n, errors.Join(err, s.writeErr)
}

func (s *sealed) mute(muted bool) { s.direct.mute(muted) }

func (s *sealed) close() {
	_ = s.tls.CloseWrite() // without this the other end sees the end all the same
	s.drain()
	s.direct.close()
}
