package faults

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/alsptest"
	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/process"
)

// lab runs the processes of one test, and shows what they said if it fails.
type lab struct {
	*testing.T
	// host is a loopback address of its own, so that a server can have the same port again after it is killed.
	host          string
	confederation string
	env           []string
	// prefix is put in front of each command.
	prefix []string
}

func newLab(t *testing.T) *lab {
	t.Cleanup(connect.Cleanup)
	return &lab{T: t, host: fmt.Sprintf("127.%d.%d.1", 1+mathrand.N(250), mathrand.N(250)), confederation: rand.Text()}
}

func (l *lab) at(port int) string { return fmt.Sprintf("%s:%d", l.host, port) }

// program is a process that can be started again.
type program struct {
	*process.Process
	lab       *lab
	name      string
	args, env []string
	input     io.Closer

	mu     sync.Mutex
	output []byte
	read   int // expect has looked at the output before this
}

func (p *program) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.output = append(p.output, text...)
	return len(text), nil
}

func (l *lab) run(name string, env []string, args ...string) *program {
	p := &program{lab: l, name: name, args: slices.Concat(l.prefix, args), env: slices.Concat(process.Environment(), l.env, env)}
	p.start()
	l.Cleanup(func() {
		if p.kill(); l.Failed() {
			said := bytes.ReplaceAll(p.output, []byte("stepping\n"), nil)
			l.Logf("%s said:\n%s", name, said[max(len(said)-2000, 0):])
		}
	})
	return p
}

func (p *program) start() {
	p.skip()
	cmd := exec.Command(p.args[0], p.args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = p.env, p, p
	p.input, _ = cmd.StdinPipe()
	var err error
	if p.Process, err = process.Start(cmd); err != nil {
		p.lab.Fatal(err)
	}
}

func (p *program) ended() bool {
	select {
	case <-p.Done():
		return true
	default:
		return false
	}
}

func (p *program) signal(s syscall.Signal) {
	if !p.ended() {
		_ = syscall.Kill(p.PID(), s)
	}
}

func (p *program) kill() {
	p.signal(syscall.SIGKILL)
	<-p.Done()
}

// skip makes expect pass over all that has been said.
func (p *program) skip() *program {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.read = len(p.output)
	return p
}

func (p *program) said() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.output)
}

// expect waits for more output that matches, and returns the match.
func (p *program) expect(pattern string) string {
	p.lab.Helper()
	wanted, match := regexp.MustCompile(pattern), ""
	p.lab.until(p.name+" says "+pattern, func() bool {
		ended := p.ended()
		p.mu.Lock()
		defer p.mu.Unlock()
		at := wanted.FindIndex(p.output[p.read:])
		if at == nil && ended {
			p.lab.Fatalf("%s ended without saying %s", p.name, pattern)
		}
		if at != nil {
			match, p.read = string(p.output[p.read+at[0]:p.read+at[1]]), p.read+at[1]
		}
		return at != nil
	})
	return match
}

// memory returns a figure of /proc/PID/status in KiB.
func (p *program) memory(field string) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	_, rest, _ := strings.Cut(string(status), field+":")
	size, err := strconv.Atoi(append(strings.Fields(rest), "")[0])
	if err != nil {
		p.lab.Fatalf("%s has no %s: it has ended", p.name, field)
	}
	return size
}

var patience = flag.Duration("patience", time.Minute, "how long to wait for anything")

func (l *lab) until(what string, done func() bool) {
	l.Helper()
	for deadline := time.Now().Add(*patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatal("never:", what)
		}
	}
}

func (l *lab) settings(name, urls string) []string {
	return []string{"ALSP_NAME=" + name, "ALSP_CONNECT=" + urls, "ALSP_CONFEDERATION=" + l.confederation}
}

func (l *lab) member(name, urls, role string, args ...string) *program {
	return l.run(name, append(l.settings(name, urls), roleVariable+"="+role), append([]string{os.Args[0]}, args...)...)
}

func (l *lab) abe(listen string, args ...string) (*program, string) {
	p := l.run("abe "+listen, nil, append([]string{alsptest.Binary(l), "abe", "--listen", listen}, args...)...)
	return p, p.url()
}

func (p *program) url() string { return strings.Fields(p.expect(`listening on \S+\n`))[2] }

// natsNode starts one of three servers, given where they all listen for each other.
func (l *lab) natsNode(port int, self string, routes []string) *program {
	return l.run("nats "+self, []string{roleVariable + "=nats"}, os.Args[0], "--addr", l.host, "--port", strconv.Itoa(port),
		"--cluster_name", "test", "--cluster", self, "--routes", strings.Join(routes, ","), "--no_advertise")
}

func (l *lab) natsCluster() (nodes []*program, urls []string) {
	routes := []string{"nats://" + l.at(6220), "nats://" + l.at(6221), "nats://" + l.at(6222)}
	for i, self := range routes {
		nodes = append(nodes, l.natsNode(4220+i, self, routes))
	}
	for _, node := range nodes {
		urls = append(urls, node.url())
	}
	return nodes, urls
}

// network sets up one kind of path, and returns its servers and a place for each of three members.
func (l *lab) network(kind string) (servers []*program, places []string) {
	switch kind {
	case "tcp":
		root, rootURL := l.abe(l.at(7400))
		leaf, leafURL := l.abe(l.at(7401), "--peer", rootURL)
		return []*program{root, leaf}, []string{rootURL, leafURL, rootURL}
	case "nats":
		servers, places = l.natsCluster()
		relay, url := l.abe(l.at(7400), "--peer", places[2])
		return append(servers, relay), []string{places[0], places[1], url}
	}
	return nil, slices.Repeat([]string{kind + ":" + l.confederation}, 3)
}

func onPaths(t *testing.T, kinds string, test func(l *lab, servers []*program, places []string)) {
	t.Parallel()
	for kind := range strings.FieldsSeq(kinds) {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			servers, places := l.network(kind)
			test(l, servers, places)
		})
	}
}

func (l *lab) config(name, urls string) alsp.Config {
	return alsp.Config{Name: name, Connect: strings.Split(urls, ","), Confederation: l.confederation, Logger: slog.New(slog.DiscardHandler)}
}

func (l *lab) inspect(urls string, do func(context.Context, *alsp.Inspector) error) {
	l.Helper()
	ctx, cancel := context.WithTimeout(l.Context(), *patience)
	defer cancel()
	inspector, err := alsp.Inspect(ctx, l.config("", urls))
	if err == nil {
		err = errors.Join(do(ctx, inspector), inspector.Close())
	}
	if err != nil {
		l.Fatal(err)
	}
}

var strict = flag.Bool("strict", false, "hold the time limits exactly, for a computer that is otherwise idle")

// within allows for a loaded computer, unless -strict is given.
func (l *lab) within(limit, took time.Duration, what string) {
	l.Helper()
	l.Logf("%s: %v", what, took.Round(time.Millisecond))
	if took > limit && *strict || took > 10*limit {
		l.Errorf("that is over %v", limit)
	}
}
