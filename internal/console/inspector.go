package console

import (
	"context"
	"errors"
	"sync"

	"github.com/alsp/alsp"
)

// inspector connects when it is first needed. Members that join wait for the greeting of every inspector that is
// there, and those of a run usually join just after the console.
type inspector struct {
	mu     sync.Mutex
	config *alsp.Config // nil while detached
	open   *alsp.Inspector
}

func (in *inspector) get(ctx context.Context) (_ *alsp.Inspector, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.config == nil {
		return nil, errors.New("the run has ended")
	}
	if in.open == nil {
		in.open, err = alsp.Inspect(ctx, *in.config)
	}
	return in.open, err
}

// aim leaves the last confederation, and names the next, if any.
func (in *inspector) aim(config *alsp.Config) (err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.open != nil {
		err = in.open.Close()
	}
	in.config, in.open = config, nil
	return err
}
