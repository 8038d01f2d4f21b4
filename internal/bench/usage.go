package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// residentBytes reads one of Linux's figures for this process; it is 0 elsewhere.
func residentBytes(field string) int64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), field+":")
	var kibibytes int64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10
}

func allocations() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.Mallocs
}

// cpuShare watches processes for a while and returns the share of one core that they use together.
func cpuShare(pids []int) (float64, error) {
	const settle, watch = 200 * time.Millisecond, 2 * time.Second
	time.Sleep(settle)
	before, err := cpuTime(pids)
	if err != nil {
		return 0, err
	}
	start := time.Now()
	time.Sleep(watch)
	after, err := cpuTime(pids)
	return float64(after-before) / float64(time.Since(start)), err
}

// cpuTime sums the scheduler's nanosecond accounts; clock ticks are too coarse for 1%.
func cpuTime(pids []int) (total time.Duration, err error) {
	for _, pid := range pids {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
		if len(threads) == 0 {
			return 0, fmt.Errorf("cannot read the CPU time of process %d: this needs Linux's /proc", pid)
		}
		for _, thread := range threads {
			var ran time.Duration
			text, _ := os.ReadFile(thread) // a thread may just have ended
			_, _ = fmt.Sscan(string(text), &ran)
			total += ran
		}
	}
	return total, nil
}
