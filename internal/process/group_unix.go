//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

// group is a program and whatever it starts.
type group struct{ leader int }

func startGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	endWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return group{}, err
	}
	return group{cmd.Process.Pid}, nil
}

func (g group) terminate() {
	_ = syscall.Kill(-g.leader, syscall.SIGTERM)
	_ = syscall.Kill(-g.leader, syscall.SIGCONT) // a stopped program cannot end
}

func (g group) kill() { _ = syscall.Kill(-g.leader, syscall.SIGKILL) }
