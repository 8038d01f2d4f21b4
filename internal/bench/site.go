package bench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/internal/process"
)

// site is what runs beside the members.
type site struct {
	// entries are the addresses that the members take in turn.
	entries []string
	servers []*process.Process
}

func (s *site) stop() {
	for _, server := range slices.Backward(s.servers) { // leaves first, or they would complain of losing the root
		server.Stop()
	}
}

func (o ours) serve(ctx context.Context, job Job, s *site) (err error) {
	if job.Path == "tls" {
		key, err := keys.Generate()
		if err = errors.Join(err, os.WriteFile(job.keyFile(), key, 0o600)); err != nil {
			return err
		}
	}
	switch {
	case job.Path == "tree":
		err = o.plantTree(ctx, job, s)
	case job.Path == "nats":
		err = s.startNATS(ctx)
	case job.Interface == "hla":
		s.entries = []string{"mailbox:"}
	case job.Path == "tcp" || job.Path == "tls":
		err = o.listen(ctx, job, s, "relay", "abe", "--listen", "127.0.0.1:0")
	default:
		s.entries = []string{job.Path + ":"}
	}
	if err == nil && job.Record {
		err = o.record(ctx, job, s)
	}
	if err == nil && job.Interface == "hla" {
		err = o.serveHLA(ctx, job, s)
	}
	return err
}

// serveHLA puts servers between the members and the path: one on the mailbox, or two that the path lies between.
func (o ours) serveHLA(ctx context.Context, job Job, s *site) (err error) {
	behind, scheme := s.entries, "tcp"
	if s.entries = nil; job.Path == "nats" {
		behind = slices.Repeat(behind, 2)
	} else if job.Path == "tls" {
		scheme = "tls"
	}
	for i := 0; i < len(behind) && err == nil; i++ {
		name := strings.TrimSuffix(fmt.Sprint("server", i), "0")
		if err = o.listen(ctx, job, s, name, "hla", "--listen", scheme+"://127.0.0.1:0", "--connect", behind[i]); err == nil {
			s.entries[i] = strings.NewReplacer("tcp://", "hla://", "tls://", "hla+tls://").Replace(s.entries[i])
		}
	}
	return err
}

func (o ours) listen(ctx context.Context, job Job, s *site, name string, args ...string) error {
	cmd := o.command(job, name, append(args, "--log-level", "warn")...)
	cmd.Stderr = os.Stderr
	address, server, err := process.StartServer(ctx, cmd)
	if err == nil {
		s.entries, s.servers = append(s.entries, address), append(s.servers, server)
	}
	return err
}

// plantTree starts a root and two leaves, so that what goes from one leaf to the other passes three relays.
func (o ours) plantTree(ctx context.Context, job Job, s *site) error {
	err := o.listen(ctx, job, s, "root", "abe", "--listen", "127.0.0.1:0")
	for leaf := 0; leaf < 2 && err == nil; leaf++ {
		err = o.listen(ctx, job, s, fmt.Sprint("leaf", leaf), "abe", "--listen", "127.0.0.1:0", "--peer", s.entries[0])
	}
	if err == nil {
		s.entries = s.entries[1:]
	}
	return err
}

func (s *site) startNATS(ctx context.Context) error {
	address, err := freeAddress()
	if err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(address)
	s.entries = []string{"nats://" + address}
	return s.startSilent(ctx, exec.Command("nats-server", "--addr", host, "--port", port), "tcp", address)
}

// record returns once the recorder has attached.
func (o ours) record(ctx context.Context, job Job, s *site) error {
	cmd := o.command(job, "recorder", "record", filepath.Join(job.scratch, "run.alsprec"), "--connect", s.entries[0], "--confederation", job.Name)
	cmd.Stderr = os.Stderr
	recorder, output, err := process.StartReading(cmd)
	if err != nil {
		return err
	}
	defer output.Close()
	defer context.AfterFunc(ctx, recorder.Stop)()
	if s.servers = append(s.servers, recorder); !bufio.NewScanner(output).Scan() {
		return errors.Join(errors.New("the recorder did not attach"), ctx.Err())
	}
	return nil
}

func freeAddress() (string, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return free.Addr().String(), free.Close()
}

// startSilent waits until a server takes connections, since it does not say so.
func (s *site) startSilent(ctx context.Context, cmd *exec.Cmd, network, address string) error {
	server, err := process.Start(cmd)
	if err != nil {
		return err
	}
	for s.servers = append(s.servers, server); ; {
		if probe, err := net.Dial(network, address); err == nil {
			return probe.Close()
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-server.Done():
			return errors.Join(fmt.Errorf("%s ended before it listened", cmd), server.Wait())
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
