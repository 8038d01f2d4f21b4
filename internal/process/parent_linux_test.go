package process

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
)

// The main thread never ends, so no test may land on it.
func init() { runtime.LockOSThread() }

func TestAProgramOutlivesTheThreadThatAskedForIt(t *testing.T) {
	cmd := exec.Command("cat")
	input, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	var p *Process
	thread := make(chan string)
	go func() {
		runtime.LockOSThread() // so the thread ends with the goroutine
		p, err = Start(cmd)
		thread <- fmt.Sprint("/proc/self/task/", syscall.Gettid())
	}()
	task := <-thread
	if err != nil {
		t.Fatal(err)
	}
	for err == nil {
		runtime.Gosched()
		_, err = os.Stat(task)
	}
	input.Close()
	if err := p.Wait(); err != nil {
		t.Error(err)
	}
}
