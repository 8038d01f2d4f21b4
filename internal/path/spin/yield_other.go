//go:build !linux

package spin

import "runtime"

// YieldCore lets other goroutines run first. Here they read the sockets, so they are what needs the core.
func YieldCore() { runtime.Gosched() }
