package connect

import (
	"context"
	"log/slog"
	"net"

	"github.com/alsp/alsp/internal/abe"
	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/path/local"
	"github.com/alsp/alsp/internal/path/relay"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// loopback is a path through an ABE that runs inside whichever member first finds that nobody else runs it.
type loopback struct {
	*relay.Path
	place  local.Place
	leave  func()
	server *abe.Server
}

func (o Options) openLoopback(ctx context.Context, name string) (wire.NodeID, stream.Path, error) {
	local.Cleanup()
	l := &loopback{place: local.Named(name)}
	id, leave, err := l.place.Enrol()
	if err != nil {
		return 0, nil, err
	}
	l.leave = leave
	o.Logger = quiet(o.Logger) // the ABE moves whenever its host leaves, which is no news
	dialer := &link.Dialer{Endpoints: []link.Endpoint{{URL: o.URLs[0], Dial: l.dial}}}
	if l.Path, err = o.openRelay(ctx, dialer, id); err != nil {
		l.release()
		return 0, nil, err
	}
	return id, l, nil
}

func quiet(logger *slog.Logger) *slog.Logger {
	if logger.Enabled(context.Background(), slog.LevelDebug) {
		return logger
	}
	return slog.New(slog.DiscardHandler)
}

func (l *loopback) dial(ctx context.Context) (net.Conn, error) {
	host, err := l.place.Host()
	if host != nil {
		l.server, err = abe.Start(abe.Options{Host: host, Restarted: host.Members() > 1, Logger: slog.New(slog.DiscardHandler)})
	}
	if err != nil {
		return nil, err
	}
	return l.place.Dial(ctx)
}

func (l *loopback) Close() error {
	defer l.release()
	return l.Path.Close()
}

func (l *loopback) release() {
	if l.server != nil {
		_ = l.server.Close()
	}
	l.leave()
}
