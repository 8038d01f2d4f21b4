package text

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"sync"

	"github.com/alsp/alsp"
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
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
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
