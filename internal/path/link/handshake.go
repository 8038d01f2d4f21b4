package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

// HandshakeTimeout is how long each end waits for the other's greeting.
const HandshakeTimeout = 5 * time.Second

// A greeting is the magic and one byte for the version of the protocol. Both ends send it at once.
const (
	magic   = "ALSP link "
	version = '1'
)

// ErrMismatch marks the failures that trying again will not cure.
var ErrMismatch = errors.New("cannot connect")

// Greet exchanges greetings, and says what differs if the other end is not of our kind.
func Greet(ctx context.Context, conn net.Conn) error {
	_ = conn.SetDeadline(time.Now().Add(HandshakeTimeout))
	stop := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Unix(1, 0)) })
	_, _ = io.WriteString(conn, magic+string(version)+"\n") // a failure shows in the read, with what the other end said
	err := readGreeting(conn)
	if !stop() && err == nil {
		return ctx.Err()
	}
	_ = conn.SetDeadline(time.Time{})
	return err
}

func readGreeting(r io.Reader) error {
	var greeting [len(magic) + 2]byte
	for have := 0; have < len(greeting); {
		n, err := r.Read(greeting[have:])
		have += n
		known := min(have, len(magic))
		switch {
		case string(greeting[:known]) != magic[:known]:
			return fmt.Errorf("%w: the other end is not alsp: it said %q", ErrMismatch, greeting[:have])
		case errors.Is(err, os.ErrDeadlineExceeded):
			return errors.New("the other end sent no greeting in time: it is stopped, or not alsp")
		case err != nil && have < len(greeting):
			return fmt.Errorf("the other end hung up without a greeting: %w", err)
		}
	}
	if theirs := greeting[len(magic)]; theirs != version {
		return fmt.Errorf("%w: the other end speaks version %q of the link protocol and this one version %q", ErrMismatch, theirs, version)
	}
	return nil
}
