package socket

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"time"
)

// wrapped hides the socket, as TLS does.
type wrapped struct{ net.Conn }

func pair(t *testing.T) (near, far net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if near, err = net.Dial("tcp", listener.Addr().String()); err == nil {
		far, err = listener.Accept()
	}
	if err != nil {
		t.Fatal(err)
	}
	return near, far
}

func TestFramesCrossAFullConnectionDrivenOnlyByThePoller(t *testing.T) {
	for name, wrap := range map[string]func(net.Conn) net.Conn{
		"plain":  func(c net.Conn) net.Conn { return c },
		"pumped": func(c net.Conn) net.Conn { return wrapped{c} },
	} {
		t.Run(name, func(t *testing.T) {
			poller, err := NewPoller()
			if err != nil {
				t.Fatal(err)
			}
			defer poller.Close()
			near, far := pair(t)
			sender, receiver := poller.Add(wrap(near)), poller.Add(wrap(far))
			defer receiver.Close()
			var frames [][]byte
			for i, random := 0, rand.New(rand.NewPCG(1, 1)); i < 600; i++ {
				frames = append(frames, bytes.Repeat([]byte{byte(i)}, MaxFrame>>random.IntN(20)))
				sender.Queue(frames[i])
			}
			sender.Flush()
			check := func(frame []byte) error {
				if !bytes.Equal(frame, frames[0]) {
					t.Fatalf("a frame of %d bytes differs", len(frame))
				}
				if frames = frames[1:]; len(frames) == 0 {
					sender.Close()
				}
				return nil
			}
			for deadline := time.Now().Add(30 * time.Second); err == nil && time.Now().Before(deadline); {
				for _, c := range poller.Wait(time.Until(deadline)) {
					if c.Flush(); c == receiver {
						err = c.Receive(check)
					}
				}
			}
			if len(frames) > 0 || !errors.Is(err, io.EOF) {
				t.Errorf("%d frames are missing, with error %v", len(frames), err)
			}
		})
	}
}
