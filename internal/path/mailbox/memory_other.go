//go:build !unix

package mailbox

func newRing() ([]byte, error) { return make([]byte, ringSize), nil }

func freeRing([]byte) {}
