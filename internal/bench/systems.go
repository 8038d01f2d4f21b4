package bench

import (
	"context"
	_ "embed" // for the Python member
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/alsp/alsp/internal/process"
)

//go:embed member.py
var pythonMember string

// ours is alsp itself.
type ours struct{ binary string }

func (o ours) serve(ctx context.Context, spec Spec, _ string) (string, *process.Process, error) {
	if spec.Path != "tcp" {
		return spec.Path + ":", nil, nil
	}
	cmd := o.command(spec, "relay", "abe", "--listen", "127.0.0.1:0", "--log-level", "warn")
	if spec.Interface == "hla" {
		cmd = o.command(spec, "server", "hla", "--listen", "127.0.0.1:0", "--log-level", "warn")
	}
	cmd.Env, cmd.Stderr = process.Environment(), os.Stderr
	address, server, err := process.StartServer(ctx, cmd)
	if spec.Interface == "hla" {
		address = strings.Replace(address, "tcp://", "hla://", 1)
	}
	return address, server, err
}

func (o ours) member(job Job) *exec.Cmd {
	name := "all"
	if job.Index != everyMember {
		name = memberName(job.Index)
	}
	cmd := o.command(job.Spec, name, append([]string{"bench", "member", job.Interface}, job.arguments()...)...)
	if job.Interface == "python" {
		cmd = exec.Command("python3", append([]string{"-c", pythonMember}, job.arguments()...)...)
	}
	cmd.Env = append(process.Environment(), "ALSP_BIN="+o.binary, "ALSP_MODEL="+job.modelFile)
	return cmd
}

func (o ours) command(spec Spec, name string, args ...string) *exec.Cmd {
	if spec.Profiles != "" {
		args = append(args, "--cpu-profile", filepath.Join(spec.Profiles, name+".prof"))
	}
	return exec.Command(o.binary, args...)
}

// Peer is an IEEE 1516e RTI, reached through the federate in the bench folder.
type Peer struct {
	Federate string
	// Server is OpenRTI's rtinode, which the harness starts on loopback.
	Server string
	// Address is, in place of Server, the local settings designator of an RTI that is already running.
	Address string
}

// peerSetup is one way to run the peer; the best one counts.
type peerSetup struct {
	Peer
	path string // memory, tcp or pipe
	// tuning is "", "poll" before blocking, or Linux's "batch" scheduling, under which wake-ups do not pre-empt.
	tuning string
}

// paths returns the peer's transports that compete with one of ours.
func (p Peer) paths(ours string) []string {
	switch {
	case ours == "memory":
		return []string{"memory"}
	case ours == "hla" || p.Server == "":
		return []string{"tcp"}
	}
	return []string{"tcp", "pipe"}
}

func (p Peer) setups(ours string) []peerSetup {
	var setups []peerSetup
	for _, path := range p.paths(ours) {
		setups = append(setups, peerSetup{p, path, ""}, peerSetup{p, path, "poll"})
		if _, err := exec.LookPath("chrt"); err == nil {
			setups = append(setups, peerSetup{p, path, "batch"})
		}
	}
	return setups
}

func (p peerSetup) member(job Job) *exec.Cmd {
	args := job.arguments()
	if p.tuning == "poll" {
		args = append(args, "poll")
	}
	return p.command(p.Federate, args...)
}

func (p peerSetup) command(program string, args ...string) *exec.Cmd {
	if p.tuning == "batch" {
		return exec.Command("chrt", append([]string{"--batch", "0", program}, args...)...)
	}
	return exec.Command(program, args...)
}

func (p peerSetup) serve(ctx context.Context, _ Spec, scratch string) (string, *process.Process, error) {
	switch {
	case p.Server == "":
		return p.Address, nil, nil
	case p.path == "memory":
		return "thread://", nil, nil
	case p.path == "pipe":
		socket := filepath.Join(scratch, "rti")
		server, err := p.startServer(ctx, "-f", "unix", socket)
		return "pipe://" + socket, server, err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	address := free.Addr().String()
	free.Close()
	server, err := p.startServer(ctx, "-i", "tcp", address)
	return "rti://" + address, server, err
}

// startServer waits until the server takes connections, since it does not say so.
func (p peerSetup) startServer(ctx context.Context, flag, network, address string) (*process.Process, error) {
	server, err := process.Start(p.command(p.Server, flag, address))
	if err != nil {
		return nil, err
	}
	for {
		if probe, err := net.Dial(network, address); err == nil {
			return server, probe.Close()
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-server.Done():
			return nil, errors.Join(fmt.Errorf("%s ended before it listened", p.Server), server.Wait())
		case <-ctx.Done():
			server.Stop()
			return nil, ctx.Err()
		}
	}
}
