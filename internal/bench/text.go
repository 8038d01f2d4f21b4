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
	"slices"
	"strconv"
	"strings"
)

// textMember speaks the text protocol to an `alsp acm` of its own, as a
// simulation in another language would.
type textMember struct {
	*member
	in      *bufio.Scanner
	out     *bufio.Writer
	step    int64    // of exercise, which checks the order of its updates
	counted []string // the first words of the deliveries that count in any other workload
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

var textWorkloads = map[string]func(*textMember){
	"step": (*textMember).exercise, "exercise": (*textMember).exercise, "register": (*textMember).registration,
	"locks": (*textMember).locks, "refresh": (*textMember).refresh, "churn": (*textMember).churn,
	"save": (*textMember).save, "restore": (*textMember).restore,
}

func (t *textMember) play() {
	fmt.Fprintf(t.out, "join %s lookahead 1", memberName(t.Index))
	if t.saves() {
		fmt.Fprint(t.out, " saves")
	}
	fmt.Fprintln(t.out)
	if textWorkloads[t.Workload](t); t.Workload != "register" {
		t.await("sync done", "synced")
	}
	t.await("resign", "resigned")
}

func (t *textMember) exercise() {
	objects := 0
	if t.Workload == "exercise" {
		objects = owned
	}
	fmt.Fprint(t.out, "publish Entity\nsubscribe Entity\nstart\n")
	for i := range objects {
		fmt.Fprintf(t.out, "register %d Entity\n", i)
	}
	t.await("sync go", "synced")
	t.startClock()
	update := "update " + memberName(t.Index) + ":"
	for t.step = 1; t.step <= t.Count && t.err == nil; t.step++ {
		stamp := " at " + strconv.FormatInt(t.step, 10)
		for i := range int64(objects) {
			t.update(update, i, stamp, t.step*owned+i)
		}
		t.tally.Sent += int64(objects * (t.Members - 1))
		t.await("advance "+strconv.FormatInt(t.step, 10), "grant")
		t.check(t.tally.Received == t.tally.Sent, "a step lacks updates")
	}
	t.stopClock()
	if t.tally.Done = t.tally.Received; objects == 0 && t.Index == 0 {
		t.tally.Done = t.Count
	}
}

func (t *textMember) update(prefix string, object int64, stamp string, value int64) {
	line := strconv.AppendInt(append(t.out.AvailableBuffer(), prefix...), object, 10)
	line = append(line, stamp...)
	for _, before := range [...]string{` {"a":`, `,"b":`, `.25,"c":`, `.5,"d":`} {
		line = strconv.AppendInt(append(line, before...), value, 10)
	}
	_, _ = t.out.Write(append(line, ".75}\n"...)) // Flush reports a failure
}

// await sends statements, takes deliveries until an answer, and returns the rest of that.
func (t *textMember) await(statements, answer string) string {
	_, _ = t.out.WriteString(statements + "\n")
	t.must(t.out.Flush())
	for t.err == nil && t.in.Scan() {
		switch word, rest, _ := bytes.Cut(t.in.Bytes(), []byte(" ")); string(word) {
		case answer:
			return string(rest)
		case "error", "denied", "aborted":
			t.must(fmt.Errorf("refused: %s", rest))
		case "save":
			_, _ = t.out.WriteString("saved {}\n")
			t.must(t.out.Flush())
		default:
			t.receive(word, rest)
		}
	}
	t.must(errors.New("the ACM ended early"))
	return ""
}

func (t *textMember) receive(word, rest []byte) {
	if t.step > 0 && (string(word) == "create" || string(word) == "update") {
		_, rest, _ = bytes.Cut(rest, []byte(`{"a":`))
		rest, _, _ = bytes.Cut(rest, []byte(","))
		a, _ := strconv.ParseFloat(string(rest), 64)
		t.check(int64(a) == t.step*owned+t.tally.Received%owned, "update out of order")
		t.tally.Received++
	} else if slices.Contains(t.counted, string(word)) {
		t.tally.Received++
	}
}
