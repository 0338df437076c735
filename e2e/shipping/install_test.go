// Package shipping tests Tappet as it is installed, and the files in examples/deploy.
package shipping

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"tappet/internal/cli/version"
	"tappet/internal/testbed"
)

func TestInstalledOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	bin, home := t.TempDir(), t.TempDir()
	install := exec.Command("go", "install", "./cmd/...")
	// Git refuses to describe a checkout that belongs to another user, as it may in CI.
	install.Dir, install.Env = testbed.Root(), append(os.Environ(), "GOBIN="+bin, "GOFLAGS=-buildvcs=false -trimpath")
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	installed := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, program), args...)
		cmd.Dir, cmd.Env = home, testbed.Command(t).Env
		return cmd
	}

	for program, flag := range map[string]string{"tappet": "version", "tappet-invoker": "--version"} {
		var build version.Build
		testbed.Must(t, json.Unmarshal([]byte(testbed.Run(t, installed(program, flag, "--json")).Must(t)), &build))
		line := testbed.Run(t, installed(program, flag)).Must(t)
		if build.Version == "" || build.Platform != runtime.GOOS+"/"+runtime.GOARCH ||
			!strings.HasPrefix(line, program+" "+build.Version) {
			t.Errorf("%s says %q and %+v", program, line, build)
		}
	}
	testbed.Run(t, installed("tappet-invoker", "--json")).MustFail(t, 2, "--json is for --version")

	testbed.Run(t, installed("tappet", "init", "first")).Must(t)
	listen := testbed.FreeAddress(t)
	testbed.Start(t, installed("tappet", "up", "first",
		"--listen", listen, "--admin", testbed.FreeAddress(t))).AwaitLine(0, "ready: calls")
	reply := testbed.NewGateway(t, listen).MustCall("hello", "")
	if reply.Worker == "" || !strings.Contains(reply.Body, reply.Worker) {
		t.Errorf("the new project's function does not name its worker: %s", reply)
	}
}
