package exercise

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/alsp/alsp"
)

// screen interleaves the members' lines, and keeps a line of progress below them on a terminal.
type screen struct {
	mu        sync.Mutex
	stderr    io.Writer
	nameWidth int
	terminal  bool
	fd        int
	progress  string
	// stopping is set while we stop the members. Each may see the others go first, which is no news.
	stopping atomic.Bool
}

func newScreen(stderr io.Writer, members []Member) *screen {
	s := &screen{stderr: stderr, nameWidth: len("alsp")}
	for _, m := range members {
		s.nameWidth = max(s.nameWidth, utf8.RuneCountInString(m.Name))
	}
	if f, ok := stderr.(*os.File); ok {
		s.fd = int(f.Fd())
		s.terminal = term.IsTerminal(s.fd) && os.Getenv("TERM") != "dumb"
	}
	return s
}

const eraseLine = "\r\x1b[K"

func (s *screen) print(to io.Writer, name string, lines []byte) {
	var text []byte
	for line := range bytes.Lines(lines) {
		if s.stopping.Load() && (bytes.Contains(line, []byte(alsp.ErrLost.Error())) || string(line) == "alsp: interrupted\n") {
			continue
		}
		text = fmt.Appendf(text, "%-*s | %s\n", s.nameWidth, name, bytes.TrimRight(line, "\r\n"))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.progress != "" {
		fmt.Fprint(s.stderr, eraseLine)
		defer fmt.Fprint(s.stderr, s.progress)
	}
	_, _ = to.Write(text) // a closed pipe is no reason to stop the members
}

func (s *screen) note(format string, args ...any) {
	s.print(s.stderr, "alsp", fmt.Appendf(nil, format, args...))
}

func (s *screen) showProgress(line string) {
	if !s.terminal {
		return
	}
	// A line that wrapped could not be erased.
	if width, _, err := term.GetSize(s.fd); err == nil && width > 0 {
		line = fmt.Sprintf("%.*s", width-1, line)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress = line
	fmt.Fprint(s.stderr, eraseLine, line)
}

// progress describes the slowest member's time, as a bar if the end is known.
func progress(status alsp.Status, end alsp.Time) string {
	if len(status.Missing) > 0 {
		return fmt.Sprintf("waiting for %q to start", status.Missing)
	}
	now, deliveries := alsp.End, uint64(0)
	for _, m := range status.Members {
		now, deliveries = min(now, max(m.Time, 0)), deliveries+m.Received
	}
	if now == alsp.End {
		return ""
	}
	line := fmt.Sprintf("time %s, %d deliveries", now, deliveries)
	if end == 0 {
		return line
	}
	const width = 30
	share := min(now.Seconds()/end.Seconds(), 1)
	filled := int(share * width)
	return fmt.Sprintf("%s%s %3.0f%%  %s", strings.Repeat("█", filled), strings.Repeat("░", width-filled), 100*share, line)
}

// lineWriter passes whole lines to the screen, under a name.
type lineWriter struct {
	screen  *screen
	name    string
	to      io.Writer
	partial []byte
}

const maxLineBytes = 1 << 20

func (s *screen) writer(name string, to io.Writer) *lineWriter {
	return &lineWriter{screen: s, name: name, to: to}
}

func (w *lineWriter) Write(data []byte) (int, error) {
	w.partial = append(w.partial, data...)
	if end := bytes.LastIndexByte(w.partial, '\n') + 1; end > 0 {
		w.screen.print(w.to, w.name, w.partial[:end])
		w.partial = append(w.partial[:0], w.partial[end:]...)
	}
	if len(w.partial) > maxLineBytes {
		w.flush()
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	w.screen.print(w.to, w.name, w.partial)
	w.partial = nil
}
