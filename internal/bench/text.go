package bench

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// textMember speaks the text protocol to an `alsp acm` of its own, as a
// simulation in another language would.
type textMember struct {
	*member
	in   *bufio.Scanner
	out  *bufio.Writer
	step int64
}

func playText(ctx context.Context, m *member) error {
	acm := exec.CommandContext(ctx, os.Getenv("ALSP_BIN"), "acm", "--connect", m.Address,
		"--confederation", m.Name, "--expect", strings.Join(m.expected(), ","))
	if m.Profiles != "" {
		acm.Args = append(acm.Args, "--cpu-profile", filepath.Join(m.Profiles, memberName(m.Index)+"-acm.prof"))
	}
	acm.Stderr = os.Stderr
	out, outErr := acm.StdinPipe()
	in, inErr := acm.StdoutPipe()
	if err := errors.Join(outErr, inErr, acm.Start()); err != nil {
		return err
	}
	t := textMember{member: m, in: bufio.NewScanner(in), out: bufio.NewWriterSize(out, 1<<16)}
	t.in.Buffer(make([]byte, 1<<16), 1<<16)
	t.play()
	out.Close()
	return errors.Join(m.err, acm.Wait())
}

func (t *textMember) play() {
	objects := 0
	if t.Workload == "exercise" {
		objects = owned
	}
	fmt.Fprintf(t.out, "join %s lookahead 1\npublish Entity\nsubscribe Entity\nstart\n", memberName(t.Index))
	for i := range objects {
		fmt.Fprintf(t.out, "register %d Entity\n", i)
	}
	t.await("sync go", "synced")
	t.startClock()
	update := "update " + memberName(t.Index) + ":"
	for t.step = 1; t.step <= t.Count && t.err == nil; t.step++ {
		for i := range objects {
			t.update(update, int64(i))
		}
		t.tally.Sent += int64(objects * (t.Members - 1))
		t.await("advance "+strconv.FormatInt(t.step, 10), "grant")
		t.check(t.tally.Received == t.tally.Sent, "a step lacks updates")
	}
	t.stopClock()
	if t.tally.Done = t.tally.Received; objects == 0 && t.Index == 0 {
		t.tally.Done = t.Count
	}
	t.await("sync done", "synced")
	t.await("resign", "resigned")
}

func (t *textMember) update(prefix string, object int64) {
	line := strconv.AppendInt(append(t.out.AvailableBuffer(), prefix...), object, 10)
	line = strconv.AppendInt(append(line, " at "...), t.step, 10)
	for _, before := range [...]string{` {"a":`, `,"b":`, `.25,"c":`, `.5,"d":`} {
		line = strconv.AppendInt(append(line, before...), t.step*owned+object, 10)
	}
	_, _ = t.out.Write(append(line, ".75}\n"...)) // Flush reports a failure
}

// await sends a wait and takes deliveries until the answer.
func (t *textMember) await(statement, answer string) {
	_, _ = t.out.WriteString(statement + "\n")
	t.must(t.out.Flush())
	for t.err == nil && t.in.Scan() {
		switch word, rest, _ := bytes.Cut(t.in.Bytes(), []byte(" ")); string(word) {
		case answer:
			return
		case "error":
			t.must(fmt.Errorf("refused: %s", rest))
		case "create", "update":
			_, rest, _ = bytes.Cut(rest, []byte(`{"a":`))
			rest, _, _ = bytes.Cut(rest, []byte(","))
			a, _ := strconv.ParseFloat(string(rest), 64)
			t.check(int64(a) == t.step*owned+t.tally.Received%owned, "update out of order")
			t.tally.Received++
		}
	}
	t.must(errors.New("the ACM ended early"))
}
