package spin

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// YieldCore lets whatever waits for this core run first.
func YieldCore() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

var spareProcessor = runtime.GOMAXPROCS(0) > 1

// Raw reports whether a system call that blocks for at most limit should be hidden from Go's scheduler.
// Told of one, the scheduler wakes two more threads and polls for a while, at several times the cost of the sleep.
// Hiding it keeps a processor from other goroutines, so it is only for the short naps of a process's one waiter.
func Raw(limit time.Duration) bool {
	return limit <= 0 || limit <= napTime && spareProcessor && spinners.Load() == 1
}
