// Package process starts programs so that none outlives its parent. Each gets
// a process group of its own, so stopping one stops whatever it started, and a
// Ctrl-C at the terminal reaches only the parent, which decides the order.
package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"
)

// grace is how long a program may take to end after it has been asked to.
const grace = 3 * time.Second

// Process is a running program.
type Process struct {
	cmd   *exec.Cmd
	group group
	done  chan struct{}
	err   error
}

// Start starts cmd.
func Start(cmd *exec.Cmd) (*Process, error) {
	// Something that the program left running must not hold its output open for ever.
	cmd.WaitDelay = time.Second
	p, started := &Process{cmd: cmd, done: make(chan struct{})}, make(chan error)
	go func() {
		// To Linux the parent is the thread, so no other goroutine may get this one and end it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var err error
		p.group, err = startGroup(cmd)
		if started <- err; err != nil {
			return
		}
		if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			p.err = err
		}
		p.group.kill()
		close(p.done)
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// StartReading starts cmd and returns its standard output, which the caller closes.
func StartReading(cmd *exec.Cmd) (*Process, io.ReadCloser, error) {
	output, childEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer childEnd.Close()
	cmd.Stdout = childEnd
	p, err := Start(cmd)
	if err != nil {
		output.Close()
		return nil, nil, err
	}
	return p, output, nil
}

// StartServer starts an alsp command that listens, and returns its URL once it is ready.
func StartServer(ctx context.Context, cmd *exec.Cmd) (string, *Process, error) {
	p, output, err := StartReading(cmd)
	if err != nil {
		return "", nil, err
	}
	defer context.AfterFunc(ctx, p.Stop)()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if url, ok := strings.CutPrefix(lines.Text(), "listening on "); ok {
			go func() {
				_, _ = io.Copy(io.Discard, output)
				output.Close()
			}()
			return url, p, nil
		}
	}
	output.Close()
	p.Stop()
	return "", nil, errors.Join(fmt.Errorf("%s ended before it listened", cmd), ctx.Err())
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the program to end, and says how it did.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Stop asks the program to end, kills it if it does not, and waits.
func (p *Process) Stop() {
	select {
	case <-p.done:
		return
	default:
		p.group.terminate()
	}
	select {
	case <-p.done:
	case <-time.After(grace):
		p.group.kill()
		<-p.done
	}
}

// Environment is this process's, less the ALSP_ settings: they were meant for
// this command's flags, and would mean something else to a child's.
func Environment() []string {
	return slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "ALSP_") && !strings.HasPrefix(setting, "ALSP_LOG_LEVEL=") && !strings.HasPrefix(setting, "ALSP_POLLING=")
	})
}
