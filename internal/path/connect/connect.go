// Package connect opens the path that a URL names.
package connect

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/alsp/alsp/internal/path/mailbox"
	"github.com/alsp/alsp/internal/path/spin"
	"github.com/alsp/alsp/internal/stream"
)

// Options say where and how to attach.
type Options struct {
	URLs          []string
	Confederation string
	Key           string
	Insecure      bool
	Logger        *slog.Logger
}

// Open attaches a new node to a confederation.
func Open(_ context.Context, o Options) (*stream.Node, error) {
	id := stream.NewID()
	var path stream.Path
	var err error
	switch {
	case len(o.URLs) == 0 || o.URLs[0] == "mailbox:":
		path, err = mailbox.Open(o.Confederation, id)
	case strings.HasPrefix(o.URLs[0], "memory:"):
		path, err = mailbox.OpenMemory(o.URLs[0]+"\x00"+o.Confederation, id)
	default:
		err = fmt.Errorf("cannot connect to %q", o.URLs[0])
	}
	if err != nil {
		return nil, err
	}
	return stream.New(id, path, spin.Now), nil
}

// Cleanup removes what killed members of this user have left on this computer.
func Cleanup() { mailbox.Cleanup() }
