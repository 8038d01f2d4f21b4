package link

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

func TestSilentStrangerTimesOut(t *testing.T) {
	near, far := net.Pipe()
	defer near.Close()
	go func() { _, _ = io.Copy(io.Discard, far) }()
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := Greet(ctx, near); err == nil || !strings.Contains(err.Error(), "no greeting in time") {
		t.Errorf("got %v", err)
	}
}

func FuzzGreeting(f *testing.F) {
	const ours = magic + string(version) + "\n"
	f.Add(ours)
	f.Add("HTTP/1.1 400")
	f.Fuzz(func(t *testing.T, said string) {
		want := len(said) >= len(ours) && strings.HasPrefix(said, ours[:len(ours)-1])
		if err := readGreeting(strings.NewReader(said)); (err == nil) != want {
			t.Errorf("%q: %v", said, err)
		}
	})
}
