package bench

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/admitc/admitc/e2e/harness"
)

// usage is what one run of a program took.
type usage struct {
	wall, cpu time.Duration
	peakMiB   float64
}

// A job runs a program once.
type job func() usage

// leastUsage gives each job's best figures. Every round visits every job, so that
// a slow spell of the machine favours none.
func leastUsage(jobs ...job) []usage {
	least := make([]usage, len(jobs))
	for range *rounds {
		for i, run := range jobs {
			u := run()
			best := cmp.Or(least[i], u)
			least[i] = usage{min(u.wall, best.wall), min(u.cpu, best.cpu), min(u.peakMiB, best.peakMiB)}
		}
	}
	return least
}

// admitcJob runs the built binary, which must exit with this status.
func admitcJob(b *testing.B, status int, args ...string) job {
	return func() usage { return runToEnd(b, harness.Command(b, args...), status) }
}

func runToEnd(b *testing.B, cmd *exec.Cmd, status int) usage {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	start := time.Now()
	harness.Must(b, cmd.Start())
	finish := watch(cmd, start)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != status {
		b.Fatalf("%s: %v, want exit status %d\n%.2000s", cmd, err, status, &stderr)
	}
	return finish()
}

// watch follows a running program, until finish is called after its end. Peak
// memory is polled from Linux's /proc, and is 0 elsewhere: the figure that the
// kernel gives at exit starts from this process's own.
func watch(cmd *exec.Cmd, start time.Time) (finish func() usage) {
	var peakKiB float64
	poll := func() {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		if _, peak, running := strings.Cut(string(status), "VmHWM:"); running {
			_, _ = fmt.Sscan(peak, &peakKiB)
		}
	}
	poll()
	done := make(chan struct{})
	var polling sync.WaitGroup
	polling.Go(func() {
		for tick := time.Tick(5 * time.Millisecond); ; poll() {
			select {
			case <-tick:
			case <-done:
				return
			}
		}
	})
	return func() usage {
		wall := time.Since(start)
		close(done)
		polling.Wait()
		return usage{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peakKiB / 1024}
	}
}
