//go:build !linux

package spin

import "runtime"

// Here goroutines read the sockets, so they are what needs the core.
func yieldCore() { runtime.Gosched() }
