package text

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/path/link"
)

// ServeAll serves one simulation on each connection until ctx ends. It closes the listener.
func ServeAll(ctx context.Context, config alsp.Config, listener net.Listener) error {
	log := cmp.Or(config.Logger, slog.Default())
	var sessions sync.WaitGroup
	defer sessions.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default: // descriptors may come free, and the simulations under way are no worse off
			log.Warn("cannot accept a connection", "cause", err)
			link.Pause(ctx, 100*time.Millisecond)
			continue
		}
		sessions.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			if err := Serve(ctx, config, conn, conn); err != nil && ctx.Err() == nil {
				log.Warn("a simulation ended badly", "from", conn.RemoteAddr(), "why", err)
			}
		})
	}
}
