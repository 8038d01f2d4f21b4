//go:build unix

package mailbox

import "golang.org/x/sys/unix"

// Rings lie outside Go's heap because readers race with the writer by design, which the race detector would report.
func newRing() ([]byte, error) {
	return unix.Mmap(-1, 0, ringSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
}

func freeRing(ring []byte) { _ = unix.Munmap(ring) }
