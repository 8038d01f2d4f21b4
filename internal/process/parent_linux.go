package process

import "syscall"

// endWithParent covers a parent that is killed before it can stop its children.
func endWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGTERM }
