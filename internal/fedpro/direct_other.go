//go:build !unix

package fedpro

import (
	"net"

	"github.com/alsp/alsp/internal/path/spin"
)

// direct exists only on Unix. Elsewhere a socket is treated like any other connection.
type direct struct {
	read     func(room []byte, poll bool) (int, error)
	tryWrite func(data []byte) int
}

func newDirect(net.Conn, *spin.Spinner) *direct { return nil }
