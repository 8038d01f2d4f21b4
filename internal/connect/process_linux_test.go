package connect_test

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/path/local"
	"github.com/alsp/alsp/internal/path/mailbox"
	"github.com/alsp/alsp/internal/wire"
)

var (
	childURL = flag.String("child", "", "be a member that floods the others through this URL")
	crowd    = flag.Int("crowd", 70, "the number of members in the large confederation")
)

const childRecord = "0123456789"

func TestChild(t *testing.T) {
	if *childURL == "" {
		t.Skip("runs only as a child process")
	}
	m := open(t, "test", *childURL)
	for m.err == nil {
		for _, peer := range m.peers {
			if !m.Congested() {
				m.Send([]wire.Peer{peer}, []byte(childRecord), wire.Urgent)
			}
		}
		m.poll()
		m.Wait(time.Millisecond)
	}
}

func startChild(t *testing.T, url string) (cmd *exec.Cmd, kill func()) {
	cmd = exec.Command(os.Args[0], "-test.run=^TestChild$", "-test.timeout=1m", "-child", url)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	kill = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	t.Cleanup(kill)
	return cmd, kill
}

func TestStoppedProcessIsAwaitedAndKilledOneIsDown(t *testing.T) {
	onEveryPath(t, func(t *testing.T, places [][]string) {
		if strings.HasPrefix(places[0][0], "memory:") {
			t.Skip("one process only")
		}
		g := assemble(t, 2, places...)
		child, kill := startChild(t, places[0][0])
		g.each("flooded", func(m *member) bool { return len(m.got) == 1 })
		_ = child.Process.Signal(syscall.SIGSTOP)
		g[0].send(3<<20, wire.Urgent, g[1])
		g.settle()
		g.noneDown()
		kill()
		g.each("down", func(m *member) bool { return len(m.down) == 1 })
		for id := range g[0].down {
			if rest := strings.ReplaceAll(string(g[0].got[id]), childRecord, ""); rest != "" {
				t.Errorf("a torn record: %q", rest)
			}
		}
	})
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

func TestLoopbackABEMovesWhenItsHostIsKilled(t *testing.T) {
	t.Parallel()
	url := unique(t, "loopback")
	_, kill := startChild(t, url)
	await(t, "hosted", func() bool { return exists(string(local.Named(strings.TrimPrefix(url, "loopback:"))) + "/socket") })
	g := group{open(t, "test", url), open(t, "test", url)}
	g.each("acquainted", func(m *member) bool { return len(m.peers) == 2 })
	g[0].send(1<<20, wire.Urgent, g[1])
	kill()
	g.settle()
	g.each("down", func(m *member) bool { return len(m.down) == 1 && len(m.peers) == 1 })
}

func TestNothingIsLeftBehind(t *testing.T) {
	t.Parallel()
	name := strings.TrimPrefix(unique(t, ""), ":")
	for url, file := range map[string]string{"mailbox:" + name: mailbox.FileName(name + "\x00test"), "loopback:" + name: string(local.Named(name))} {
		m := assemble(t, 1, []string{url})[0]
		if info, err := os.Stat(file); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is missing or not private: %v", file, err)
		}
		_ = m.Close()
		await(t, "removed on leaving", func() bool { return !exists(file) })
		_, kill := startChild(t, url)
		await(t, "created", func() bool { return exists(file) })
		kill()
		await(t, "removed by Cleanup", func() bool { connect.Cleanup(); return !exists(file) })
	}
}

func TestLargeConfederation(t *testing.T) {
	for _, name := range []string{"mailbox", "tcp"} {
		t.Run(name, func(t *testing.T) {
			var room syscall.Statfs_t
			if _ = syscall.Statfs("/dev/shm", &room); name == "mailbox" && int64(room.Bavail)*room.Bsize < int64(*crowd)<<21 {
				t.Skip("/dev/shm is too small")
			}
			g := assemble(t, *crowd, layouts[name](t)...)
			for _, m := range g {
				m.send(8, wire.Never, g.without(m)...)
			}
			for _, m := range g {
				m.Drained()
			}
			g.settle()
		})
	}
}
