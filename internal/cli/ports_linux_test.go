package cli

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/abe"
	"github.com/alsp/alsp/internal/alsptest"
)

func TestAMemberHasOneOutgoingConnectionAndNoOtherSocket(t *testing.T) {
	t.Parallel()
	relay, err := abe.Start(abe.Options{Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer relay.Close()
	member := alsptest.Command(t, "acm", "--model", "../../examples/first/model.yaml", "--connect", relay.URL())
	input, _ := member.StdinPipe()
	output, _ := member.StdoutPipe()
	_, _ = io.WriteString(input, "join a lookahead 1\n")
	startCommand(t, member)
	answer, _ := bufio.NewReader(output).ReadString('\n')
	contains(t, answer, "joined a")

	sockets := map[string]bool{}
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", member.Process.Pid))
	for _, file := range files {
		if target, _ := os.Readlink(file); strings.HasPrefix(target, "socket:") {
			sockets[target] = true
		}
	}
	if len(sockets) != 1 {
		t.Errorf("it has the sockets %v", sockets)
	}
}
