package process

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a program and whatever it starts. They are in a job, which ends them when its handle is closed,
// as it also is if we are killed.
type group struct {
	leader uint32
	kill   func()
}

func startGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		return group{}, err
	}
	job, _ := newJob(cmd.Process) // a program that has ended already joins none
	return group{uint32(cmd.Process.Pid), sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = windows.CloseHandle(job)
	})}, nil
}

func newJob(p *os.Process) (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	gone := p.WithHandle(func(process uintptr) {
		err = errors.Join(err, windows.AssignProcessToJobObject(job, windows.Handle(process)))
	})
	return job, errors.Join(gone, err)
}

func (g group) terminate() { _ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, g.leader) }
