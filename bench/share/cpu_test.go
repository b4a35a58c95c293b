package share

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/internal/must"
)

// processorTime returns what this process, which is intentd's server, and its children, QEMU and virtiofsd, have
// used. A busy host disturbs it less than it does the clock.
func processorTime() time.Duration {
	pids := []string{strconv.Itoa(os.Getpid())}
	for _, list := range must.Get(filepath.Glob("/proc/self/task/*/children")) {
		children, _ := os.ReadFile(list) // A thread may have ended.
		pids = append(pids, strings.Fields(string(children))...)
	}
	var total time.Duration
	for _, pid := range pids {
		const schedulerClock = 2 // as in the C library's clock_getcpuclockid
		var used unix.Timespec
		must.Do(unix.ClockGettime(int32(^must.Get(strconv.Atoi(pid))<<3|schedulerClock), &used))
		total += time.Duration(used.Nano())
	}
	return total
}
