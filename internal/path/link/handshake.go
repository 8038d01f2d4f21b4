package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/alsp/alsp/internal/path/keys"
)

// A greeting is the magic and one byte for the version of the protocol. Both ends send it at once.
const (
	magic   = "ALSP link "
	version = '3'
	// tlsHello begins a TLS handshake.
	tlsHello = "\x16\x03"
)

// Greet exchanges greetings, and says what differs if the other end is not of our kind.
func Greet(ctx context.Context, conn net.Conn) error {
	_ = conn.SetDeadline(time.Now().Add(keys.HandshakeTimeout))
	stop := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Unix(1, 0)) })
	written := make(chan struct{})
	go func() { // a pipe takes nothing until its other end reads
		defer close(written)
		_, _ = io.WriteString(conn, magic+string(version)+"\n") // a failure shows in the read, with what the other end said
	}()
	err := readGreeting(conn)
	<-written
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
		switch said := string(greeting[:have]); {
		case have == len(greeting) && strings.HasPrefix(keys.NeedsTLS, said), strings.HasPrefix(said, tlsHello):
			return fmt.Errorf("%w: this end uses plain text and the other TLS: both need tls:// and the key", keys.ErrMismatch)
		case errors.Is(keys.Explain(err), keys.ErrMismatch):
			return keys.Explain(err)
		case string(greeting[:known]) != magic[:known]:
			return fmt.Errorf("%w: the other end is not alsp: it said %q", keys.ErrMismatch, greeting[:have])
		case errors.Is(err, os.ErrDeadlineExceeded):
			return errors.New("the other end sent no greeting in time: it is stopped, or not alsp")
		case err != nil && have < len(greeting):
			return fmt.Errorf("the other end hung up without a greeting: %w", err)
		}
	}
	if theirs := greeting[len(magic)]; theirs != version {
		return fmt.Errorf("%w: the other end speaks version %q of the link protocol and this one version %q", keys.ErrMismatch, theirs, version)
	}
	return nil
}
