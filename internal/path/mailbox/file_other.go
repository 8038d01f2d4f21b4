//go:build !linux

package mailbox

import (
	"errors"

	"github.com/alsp/alsp/internal/wire"
)

// Shared says whether processes can share a mailbox on this system.
const Shared = false

// Open fails on this system.
func Open(string, wire.NodeID) (*Path, error) { return nil, errors.ErrUnsupported }

// Cleanup has nothing to do on this system.
func Cleanup() {}

// Names finds nothing on this system.
func Names() []string { return nil }
