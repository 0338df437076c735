package resident

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapProgram lets go of our own code's pages. Most were needed once, and the kernel is slow to reclaim code that is mapped.
// They stay in the page cache, and those that calls need come back from there.
func unmapProgram() {
	program, err := os.Executable()
	if err != nil {
		return
	}
	smaps, _ := os.ReadFile("/proc/self/smaps")
	for _, r := range unchangedRanges(string(smaps), program) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, r.start, r.end-r.start, unix.MADV_DONTNEED)
	}
}

type addressRange struct{ start, end uintptr }

// unchangedRanges returns the file's read-only mappings, but none that a loader or a debugger has written to.
func unchangedRanges(smaps, file string) (ranges []addressRange) {
	var mapping addressRange
	var candidate bool
	for line := range strings.Lines(smaps) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &mapping.start, &mapping.end)
			candidate = err == nil && !strings.Contains(fields[1], "w") && strings.HasSuffix(line, " "+file+"\n")
		case fields[0] == "Anonymous:", fields[0] == "Swap:":
			if candidate = candidate && fields[1] == "0"; candidate && fields[0] == "Swap:" {
				ranges = append(ranges, mapping)
			}
		}
	}
	return ranges
}
