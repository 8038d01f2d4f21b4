package connect

import (
	"context"
	"errors"
	"log/slog"

	"github.com/alsp/alsp/internal/abe"
	"github.com/alsp/alsp/internal/path/link"
	"github.com/alsp/alsp/internal/path/relay"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// onNATS is a path through an ABE of the member's own, so that a member on NATS is a site like any other.
type onNATS struct {
	*relay.Path
	server *abe.Server
}

func (o Options) openNATS(ctx context.Context, id wire.NodeID) (stream.Path, error) {
	server, err := abe.StartOwn(ctx, o.URLs, id, o.Confederation, abe.Options{Insecure: o.Insecure, Logger: warnings(o.Logger)})
	if err != nil {
		return nil, err
	}
	path, err := o.openRelay(ctx, &link.Dialer{Endpoints: []link.Endpoint{{URL: server.URL(), Dial: server.Dial}}}, id)
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	return onNATS{path, server}, nil
}

func (n onNATS) Health() string {
	for _, l := range n.server.Links() {
		if l.Problem != "" {
			return l.Problem
		}
	}
	return n.Path.Health()
}

func (n onNATS) Close() error { return errors.Join(n.Path.Close(), n.server.Close()) }

// warnings keeps the comings and goings of other sites out of a simulation's log.
func warnings(logger *slog.Logger) *slog.Logger {
	if logger.Enabled(context.Background(), slog.LevelDebug) {
		return logger
	}
	return slog.New(warningsOnly{logger.Handler()})
}

type warningsOnly struct{ slog.Handler }

func (w warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
