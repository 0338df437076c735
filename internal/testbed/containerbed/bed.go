// Package containerbed builds images and runs container engines for tests and benchmarks.
//
// A package that uses it calls Main from TestMain. Its tests then run in network and mount namespaces and cgroups
// of their own, so that an engine's bridges, firewall rules and mounts never touch the machine's.
package containerbed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"tappet/envoy"
	"tappet/internal/testbed"
	"tappet/internal/util/child"
)

const (
	scratchVariable = "CONTAINERBED_SCRATCH"
	// OutsideIP is an address of the tests' own network that is not loopback, and its name server's.
	OutsideIP = "198.51.100.1"
)

// unavailable is why the tests could not be isolated.
var unavailable error

// Scratch is a folder that outlasts every test. Its name is also that of the tests' cgroups.
func Scratch() string { return os.Getenv(scratchVariable) }

// Main runs the tests.
func Main(m *testing.M) {
	if Scratch() == "" {
		status, err := isolate()
		unavailable = err
		if err == nil {
			os.Exit(status)
		}
	}
	os.Exit(m.Run())
}

// enter is given the scratch folder, the cgroups as one word each, "--", and the tests' command.
// It makes those groups the roots that the tests see, so that no group can be made where they would not find it.
const enter = `set -e
scratch=$1; shift
while [ "$1" != -- ]; do echo $$ >"$1/cgroup.procs"; shift; done; shift
exec unshare --cgroup sh -c '` + settle + `' sh "$scratch" "$@"`

const settle = `set -e
scratch=$1; shift
hierarchies=$(grep -E " cgroup2? " /proc/self/mounts)
echo "$hierarchies" | while read -r _ at kind options _; do
	umount "$at"
	mount -t "$kind" -o "$options" cgroup "$at"
	if [ -e "$at/cgroup.clone_children" ]; then echo 1 >"$at/cgroup.clone_children"; fi
	mkdir "$at/tests"
	echo $$ >"$at/tests/cgroup.procs"
done
ip link set lo up
ip address add ` + OutsideIP + `/32 dev lo
echo nameserver ` + OutsideIP + ` >"$scratch/resolv.conf"
mount --bind "$scratch/resolv.conf" /etc/resolv.conf
exec "$@"`

func isolate() (status int, err error) {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return 0, errors.New("container tests need root on Linux")
	}
	trial := exec.Command("unshare", "--net", "--mount", "ip", "link", "set", "lo", "up")
	if output, err := trial.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("cannot make a network namespace: %w: %s", err, output)
	}
	dir, err := os.MkdirTemp("", "containerbed-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	groups, err := makeCgroups(filepath.Base(dir))
	defer removeCgroups(groups)
	if err != nil {
		return 0, err
	}
	cmd := exec.Command("unshare",
		slices.Concat([]string{"--net", "--mount", "sh", "-c", enter, "sh", dir}, groups, []string{"--"}, os.Args)...)
	cmd.Env = append(os.Environ(), scratchVariable+"="+dir)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	tests, err := child.Start(cmd)
	if err != nil {
		return 0, err
	}
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	select {
	case <-tests.Done():
	case received := <-interrupted:
		tests.Signal(received.(syscall.Signal))
		tests.Stop(time.Second)
	}
	return cmd.ProcessState.ExitCode(), nil
}

// Need ends the test unless it is isolated and has these programs.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	testbed.SkipIfShort(t)
	if unavailable != nil {
		testbed.Missing(t, unavailable.Error())
	}
	for _, program := range programs {
		testbed.Need(t, program)
	}
	testbed.Must(t, fetchTools())
}

// Outside returns a command that runs in dir with the machine's own network, to fetch something.
func Outside(dir string, args ...string) *exec.Cmd {
	return exec.Command("nsenter",
		append([]string{"--net", "--mount", "--target", strconv.Itoa(os.Getppid()), "env", "--chdir", dir}, args...)...)
}

var fetchTools = sync.OnceValue(func() error {
	fetches := [][]string{{"go", "list", "-deps", "./cmd/...", "./internal/testbed/..."}}
	if _, err := envoy.Find(context.Background(), io.Discard); err != nil {
		fetches = append(fetches, []string{"go", "run", "./cmd/tappet", "envoy", "fetch"})
	}
	for _, args := range fetches {
		if output, err := Outside(testbed.Root(), args...).CombinedOutput(); err != nil {
			return fmt.Errorf("%q: %w\n%s", args, err, output)
		}
	}
	return nil
})
