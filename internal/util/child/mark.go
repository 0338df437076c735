package child

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// mark is a random number by which a program's descendants are found after they have left its process group.
//
// They inherit it twice. A variable is there from the first instruction, but a child may be given another
// environment. The soft limit on file locks, which Linux has ignored since 2.4, survives that, but can only be set just
// after the start. Neither needs a privilege or a process. A subreaper would need a second program beside each
// instance, a PID namespace changes process ids and signals, and a nested cgroup hides the machine's limits from
// runtimes that size themselves by them.
type mark uint64

const markVariable = "TAPPET_PROCESS_MARK"

// newMark always has 18 digits, so none is the start of another.
func newMark() mark { return mark(1e17 + rand.Uint64N(9e17)) }

func (m mark) variable() string { return fmt.Sprintf("%s=%d", markVariable, m) }

// killScript kills the processes that have the mark, until it finds no new one, and prints their ids.
// It is shell, since a watchdog must run it after we have died. Without /proc it finds nothing.
func (m mark) killScript() string {
	return fmt.Sprintf(`export LC_ALL=C; killed=' '; again=1
while [ -n "$again" ]; do
	again=
	for file in $(command -p grep -ls -e '%s' -e '^Max file locks  *%d ' /proc/[0-9]*/environ /proc/[0-9]*/limits); do
		pid=${file#/proc/}; pid=${pid%%/*}
		case $killed in *" $pid "*) continue; esac
		kill -s KILL "$pid"; killed="$killed$pid "; again=1
	done
done
echo $killed`, m.variable(), m)
}

// kill also reaps those that were left to us, as orphans are if we are process 1 or a subreaper.
func (m mark) kill() {
	script := exec.Command("/bin/sh", "-c", m.killScript())
	script.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, _ := script.Output()
	// A process becomes ours only when its parent has ended, which the first pass waits for.
	for range 2 {
		for _, field := range strings.Fields(string(output)) {
			if pid, err := strconv.Atoi(field); err == nil {
				_, _ = syscall.Wait4(pid, nil, 0, nil)
			}
		}
	}
}
