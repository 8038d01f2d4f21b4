package console

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// giveWay lets the members have the cores first, for the rest of the calling goroutine's life.
func giveWay() {
	runtime.LockOSThread()                                     // a priority belongs to a thread, and this one ends with the goroutine
	_ = unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), 10) // refused if we are lower already
}
