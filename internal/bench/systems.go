package bench

import (
	"context"
	_ "embed" // for the Python member
	"os/exec"
	"path/filepath"

	"github.com/alsp/alsp/internal/process"
)

//go:embed member.py
var pythonMember string

// ours is alsp itself.
type ours struct{ binary string }

func (o ours) member(job Job) *exec.Cmd {
	name := "all"
	if job.Index != everyMember {
		name = memberName(job.Index)
	}
	cmd := o.command(job, name, append([]string{"bench", "member", job.Interface}, job.arguments()...)...)
	env := append(cmd.Env, "ALSP_BIN="+o.binary, "ALSP_MODEL="+job.modelFile())
	if job.Workload == "restore" {
		env = append(env, "ALSP_RESTORE="+saveLabel)
	}
	if job.Interface == "python" {
		cmd = exec.Command("python3", append([]string{"-c", pythonMember}, job.arguments()...)...)
	}
	cmd.Env = env
	return cmd
}

func (o ours) command(job Job, name string, args ...string) *exec.Cmd {
	if job.Profiles != "" {
		args = append(args, "--cpu-profile", filepath.Join(job.Profiles, name+".prof"))
	}
	cmd := exec.Command(o.binary, args...)
	if cmd.Env = append(process.Environment(), "ALSP_SAVES="+filepath.Join(job.scratch, "saves")); job.Path == "tls" {
		cmd.Env = append(cmd.Env, "ALSP_KEY="+job.keyFile())
	}
	return cmd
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

func (p peerSetup) serve(ctx context.Context, job Job, s *site) error {
	switch {
	case p.Server == "":
		s.entries = []string{p.Address}
		return nil
	case p.path == "memory":
		s.entries = []string{"thread://"}
		return nil
	case p.path == "pipe":
		socket := filepath.Join(job.scratch, "rti")
		s.entries = []string{"pipe://" + socket}
		return s.startSilent(ctx, p.command(p.Server, "-f", socket), "unix", socket)
	}
	address, err := freeAddress()
	if err != nil {
		return err
	}
	s.entries = []string{"rti://" + address}
	return s.startSilent(ctx, p.command(p.Server, "-i", address), "tcp", address)
}
