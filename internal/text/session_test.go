package text_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/alsp/alsp/internal/syntax"
	"github.com/alsp/alsp/internal/text"
)

const (
	script  = "join é lookahead 1\nstart\nadvance 5\nresign\n"
	answers = "joined é\nstarted at 0\ngrant 5\nresigned\n"
)

func serve(t *testing.T, input string) (string, error) {
	var output bytes.Buffer
	err := text.Serve(t.Context(), newConfig(t), strings.NewReader(input), &output)
	return output.String(), err
}

func TestAScriptMeansTheSameHoweverItWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(script)
	if err != nil {
		t.Fatal(err)
	}
	for name, input := range map[string]string{
		"plain":             script,
		"CRLF":              strings.ReplaceAll(script, "\n", "\r\n"),
		"BOM":               "\ufeff" + script,
		"UTF-16":            utf16,
		"no last line feed": strings.TrimSpace(script),
		"more after resign": script + "advance 6\n",
	} {
		if got, err := serve(t, input); got != answers || err != nil {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestAScriptWithoutResignIsCarriedOutAndThenLost(t *testing.T) {
	got, err := serve(t, strings.TrimSuffix(script, "resign\n"))
	if got != strings.TrimSuffix(answers, "resigned\n") || !errors.Is(err, text.ErrNoResign) {
		t.Errorf("%q, %v", got, err)
	}
}

func TestAnOverlongLineIsRefusedAndPassedOver(t *testing.T) {
	longest := "#" + strings.Repeat("x", syntax.MaxLineBytes-1)
	got, err := serve(t, longest+"\r\n"+longest+"x\n"+longest+longest+"\n"+script)
	lines := strings.SplitN(got, "\n", 3)
	if !errors.Is(err, text.ErrRefused) || len(lines) != 3 ||
		!strings.HasPrefix(lines[0], "error 2 limit ") || !strings.HasPrefix(lines[1], "error 3 limit ") || lines[2] != answers {
		t.Errorf("%q, %v", got, err)
	}
}

func TestAWebPageCannotJoin(t *testing.T) {
	if got, err := serve(t, "POST / HTTP/1.1\r\nHost: localhost\r\n\r\n"+script); got != "" || err == nil {
		t.Errorf("%q, %v", got, err)
	}
}

func TestReadingGoesOnWhileOutputIsBlocked(t *testing.T) {
	const steps = 100_000
	simulation, acm := net.Pipe()
	config, ended := newConfig(t), make(chan error, 1)
	go func() {
		defer acm.Close()
		ended <- text.Serve(t.Context(), config, acm, acm)
	}()
	if err := simulation.SetDeadline(time.Now().Add(*patience)); err != nil {
		t.Fatal(err)
	}
	if _, err := io.WriteString(simulation, "join a lookahead 1\nstart\n"+strings.Repeat("# a step\nstart\n", steps)+"resign\n"); err != nil {
		t.Fatal(err)
	}
	got, err := io.ReadAll(simulation)
	if n := bytes.Count(got, []byte("\nerror ")); n != steps || err != nil || !errors.Is(<-ended, text.ErrRefused) {
		t.Errorf("%d refusals, %v", n, err)
	}
}

// fullOnce is a listener whose process is out of descriptors at first.
type fullOnce struct {
	net.Listener
	failed bool
}

func (l *fullOnce) Accept() (net.Conn, error) {
	if !l.failed {
		l.failed = true
		return nil, errors.New("too many open files")
	}
	return l.Listener.Accept()
}

func TestEachConnectionIsOneSimulationEvenAfterAFailedAccept(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	config := newConfig(t)
	config.Expect = []string{"a", "b"}
	ctx, stop := context.WithTimeout(t.Context(), *patience)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- text.ServeAll(ctx, config, &fullOnce{Listener: listener}) }()

	var readers []*bufio.Reader
	for _, name := range config.Expect {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		fmt.Fprintf(conn, "join %s lookahead 1\nstart\nadvance 5\nresign\n", name)
		readers = append(readers, bufio.NewReader(conn))
	}
	for _, r := range readers {
		if got, err := io.ReadAll(r); err != nil || !bytes.Contains(got, []byte("grant 5\n")) || !bytes.HasSuffix(got, []byte("\nresigned\n")) {
			t.Errorf("%q, %v", got, err)
		}
	}
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
