// Package connect opens the path that a URL names.
package connect

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/alsp/alsp/internal/path/backbone"
	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/path/local"
	"github.com/alsp/alsp/internal/path/mailbox"
	"github.com/alsp/alsp/internal/path/relay"
	"github.com/alsp/alsp/internal/path/spin"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// Options say where and how to attach.
type Options struct {
	// URLs is one of memory:, mailbox: (the default) and loopback:, each with an optional name behind the colon,
	// or any number of alternative ABEs, or of NATS servers.
	URLs          []string
	Confederation string
	Key           string
	// Insecure allows plain text beyond this computer.
	Insecure bool
	// Visitor says that the node only looks, so it is ready even while some of the others are out of reach.
	Visitor bool
	Logger  *slog.Logger

	local bool
}

// Open attaches a new node to a confederation. The context covers only the attaching.
func Open(ctx context.Context, o Options) (*stream.Node, error) {
	if len(o.Confederation) > link.MaxText {
		return nil, fmt.Errorf("the name of a confederation is limited to %d bytes", link.MaxText)
	}
	if len(o.URLs) == 0 {
		o.URLs = []string{"mailbox:"}
	}
	o.Logger = cmp.Or(o.Logger, slog.Default())
	id, path, err := o.open(ctx)
	if err != nil {
		return nil, err
	}
	return stream.New(id, path, spin.Now), nil
}

func (o Options) open(ctx context.Context) (id wire.NodeID, path stream.Path, err error) {
	id = stream.NewID()
	scheme, name, named := strings.Cut(strings.TrimSpace(o.URLs[0]), ":")
	if !named || len(o.URLs) > 1 {
		scheme = ""
	}
	o.local = scheme == "mailbox" || scheme == "loopback"
	switch {
	case scheme == "memory":
		path, err = mailbox.OpenMemory(name+"\x00"+o.Confederation, id)
	case scheme == "mailbox" && mailbox.Shared:
		path, err = o.openMailbox(ctx, name, id)
	case o.local:
		return o.openLoopback(ctx, name)
	case slices.ContainsFunc(o.URLs, backbone.IsURL):
		path, err = o.openNATS(ctx, id)
	default:
		var dialer *link.Dialer
		if dialer, err = link.NewDialer(o.URLs, keys.Security{Key: o.Key, Insecure: o.Insecure}); err == nil {
			path, err = o.openRelay(ctx, dialer, id)
		}
	}
	return id, path, err
}

func (o Options) relayOptions(dialer *link.Dialer, id wire.NodeID) relay.Options {
	return relay.Options{ID: id, Confederation: o.Confederation, Visitor: o.Visitor, Watched: o.local, Dialer: dialer, Logger: o.Logger}
}

func (o Options) openRelay(ctx context.Context, dialer *link.Dialer, id wire.NodeID) (*relay.Path, error) {
	conn, err := dialer.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return relay.New(o.relayOptions(dialer, id), conn)
}

// Cleanup removes what killed members of this user have left on this computer.
func Cleanup() {
	mailbox.Cleanup()
	local.Cleanup()
}
