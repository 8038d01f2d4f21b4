package socket

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http/httptest"
	"os"
	"testing"
	"time"
)

// wrapped hides the socket.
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

func securePair(t *testing.T) (near, far net.Conn) {
	web := httptest.NewTLSServer(nil) // for its certificate
	defer web.Close()
	roots := x509.NewCertPool()
	roots.AddCert(web.Certificate())
	near, far = pair(t)
	client, server := tls.Client(Underlay(near), &tls.Config{RootCAs: roots, ServerName: "example.com"}), tls.Server(Underlay(far), web.TLS)
	accepted := make(chan error)
	go func() { accepted <- server.Handshake() }()
	if err := errors.Join(client.Handshake(), <-accepted); err != nil {
		t.Fatal(err)
	}
	return client, server
}

func TestFramesCrossAFullConnectionDrivenOnlyByThePoller(t *testing.T) {
	for name, connect := range map[string]func(*testing.T) (near, far net.Conn){
		"plain":  pair,
		"sealed": securePair,
		"piped":  func(*testing.T) (near, far net.Conn) { return NewPipe() },
		"pumped": func(t *testing.T) (near, far net.Conn) {
			near, far = pair(t)
			return wrapped{near}, wrapped{far}
		},
	} {
		t.Run(name, func(t *testing.T) {
			poller, err := NewPoller()
			if err != nil {
				t.Fatal(err)
			}
			defer poller.Close()
			near, far := connect(t)
			sender, receiver := poller.Add(near), poller.Add(far)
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
					} else if len(frames) > 0 {
						err = c.Receive(nil) // nothing comes this way
					}
					if err != nil {
						break
					}
				}
			}
			if len(frames) > 0 || !errors.Is(err, io.EOF) {
				t.Errorf("%d frames are missing, with error %v", len(frames), err)
			}
		})
	}
}

// A member that is never idle reads its connection without waiting.
func TestArrivalsBetweenTwoWaitsAreReportedOnce(t *testing.T) {
	poller, err := NewPoller()
	if err != nil {
		t.Fatal(err)
	}
	defer poller.Close()
	near, far := NewPipe()
	conn := poller.Add(near)
	defer conn.Close()
	for range 2 {
		for range 100 {
			_, _ = far.Write([]byte{1})
			_, _ = conn.Read(make([]byte, 1))
		}
		if ready := poller.Sleep(0); len(ready) != 1 {
			t.Errorf("%d reports", len(ready))
		}
	}
}

func TestPipeBlocksLikeAConnection(t *testing.T) {
	near, far := NewPipe()
	_ = far.SetDeadline(time.Now().Add(time.Millisecond))
	if _, err := far.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a read of nothing ended with %v", err)
	}
	sent := bytes.Repeat([]byte("0123456789"), pipeBuffer)
	if n, err := far.Write(sent); n != pipeBuffer || !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a write that nobody reads took %d bytes and ended with %v", n, err)
	}
	_ = far.SetDeadline(time.Time{})
	go func() {
		_, _ = far.Write(sent[pipeBuffer:])
		_ = far.Close()
	}()
	if got, err := io.ReadAll(near); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("%d of %d bytes came, with error %v", len(got), len(sent), err)
	}
	if _, err := near.Write(sent); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a write after the other end closed ended with %v", err)
	}
}
