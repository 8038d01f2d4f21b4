package text_test

import (
	"bufio"
	"crypto/rand"
	"errors"
	"flag"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/text"
	"github.com/alsp/alsp/model"
)

var patience = flag.Duration("patience", 30*time.Second, "how long to wait for a line before a test fails")

var errSilent = errors.New("the ACM says nothing")

func loadModel(t testing.TB, file string) *model.Model {
	t.Helper()
	m, err := model.Load(filepath.Join("testdata", file))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// newConfig describes a confederation that no other test shares.
func newConfig(t testing.TB) alsp.Config {
	return alsp.Config{
		Model:         loadModel(t, "joint.yaml"),
		Connect:       []string{"memory:"},
		Confederation: "text-" + rand.Text(),
		Saves:         t.TempDir(),
		Logger:        slog.New(slog.DiscardHandler),
	}
}

// client is a simulation's end of a session.
type client struct {
	input *io.PipeWriter
	said  int
	heard []string

	lines   chan string
	done    chan struct{}
	outcome error
}

func newClient(t testing.TB, config alsp.Config) *client {
	inR, inW := io.Pipe()
	outR, outW := io.Pipe()
	c := &client{input: inW, lines: make(chan string, 1024), done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.outcome = text.Serve(t.Context(), config, inR, outW)
		inR.Close()
		outW.Close()
	}()
	go func() {
		defer close(c.lines)
		for r := bufio.NewReader(outR); ; {
			line, err := r.ReadString('\n')
			if err != nil {
				return
			}
			c.lines <- strings.TrimSuffix(line, "\n")
		}
	}()
	t.Cleanup(func() {
		outR.Close()
		if errors.Is(c.exit(), errSilent) {
			t.Error("a session outlived its context")
		}
	})
	return c
}

// say leaves it to hear to report a session that has ended.
func (c *client) say(statement string) {
	c.said++
	_, _ = io.WriteString(c.input, statement+"\n")
}

func (c *client) hear() (string, error) {
	select {
	case line, open := <-c.lines:
		if !open {
			return "", errors.Join(io.EOF, c.exit())
		}
		c.heard = append(c.heard, line)
		return line, nil
	case <-time.After(*patience):
		return "", errSilent
	}
}

func (c *client) exit() error {
	select {
	case <-c.done:
		return c.outcome
	case <-time.After(*patience):
		return errSilent
	}
}
