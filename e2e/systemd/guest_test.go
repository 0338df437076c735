package systemd

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tappet/internal/testbed"
)

// hostIP is where a guest reaches this machine's loopback.
const hostIP = "10.0.2.2"

// slowly is how long one step may take on an emulated CPU.
const slowly = 10 * time.Minute

// guest is a virtual machine. What is written to its disk is dropped with it.
type guest struct {
	*testbed.Gateway
	shell string
	t     *testing.T
}

// makeDisk returns the folder with the disk and the kernel.
func makeDisk(t *testing.T) string {
	script, err := os.ReadFile("testdata/disk.sh")
	testbed.Must(t, err)
	return testbed.Cached(t, "guest", string(script), func(dir string) {
		cmd := exec.Command("bash", "-c", string(script))
		cmd.Dir = dir
		testbed.RunWithin(t, slowly, cmd).Must(t)
	})
}

// boot returns a guest that has the files of a folder in root's home.
func boot(t *testing.T, home string) *guest {
	archive := filepath.Join(t.TempDir(), "home.tar")
	testbed.Run(t, exec.Command("tar", "--create", "--dereference", "--file", archive, "--directory", home, ".")).Must(t)
	g := &guest{testbed.NewGateway(t, testbed.FreeAddress(t)), testbed.FreeAddress(t), t}
	// The CPU is emulated, since the machines that run tests are mostly guests themselves.
	qemu := exec.Command("qemu-system-x86_64", "-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", "2G",
		"-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot", "-snapshot",
		"-kernel", "kernel", "-append", "root=/dev/nvme0n1 rw console=ttyS0 quiet panic=-1",
		"-drive", "file=disk,format=raw,if=none,id=root", "-device", "nvme,drive=root,serial=root",
		"-drive", "format=raw,if=virtio,file="+archive,
		"-nic", fmt.Sprintf("user,model=virtio-net-pci,hostfwd=tcp:%s-:22,hostfwd=tcp:%s-:8080", g.shell, g.Address))
	qemu.Dir = makeDisk(t)
	machine := testbed.Start(t, qemu)
	for began := time.Now(); ; time.Sleep(time.Second) {
		if _, ok := g.try("true", 10*time.Second); ok {
			break
		} else if machine.Ended() || time.Since(began) > slowly {
			t.Fatal("the guest did not boot")
		}
	}
	t.Cleanup(func() {
		if t.Failed() {
			journal, _ := g.try("journalctl --no-pager --lines 80 --unit 'tappet-*'", time.Minute)
			t.Log(journal)
		}
	})
	g.run("tar --extract --no-same-owner --file /dev/vda")
	return g
}

// try runs a script as root, and returns what it printed.
func (g *guest) try(script string, limit time.Duration) (output string, ok bool) {
	conn, err := net.Dial("tcp", g.shell)
	if err != nil {
		return err.Error(), false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(limit))
	_, _ = io.WriteString(conn, script)
	_ = conn.(*net.TCPConn).CloseWrite()
	printed, _ := io.ReadAll(conn)
	output, ok = strings.CutSuffix(string(printed), "\nexit 0")
	return strings.TrimSpace(output), ok
}

func (g *guest) run(script string) string {
	g.t.Helper()
	output, ok := g.try(script, slowly)
	if !ok {
		g.t.Fatalf("%s\n%s", script, output)
	}
	return output
}

func (g *guest) expect(script, want string) {
	g.t.Helper()
	if got := g.run(script); !strings.Contains(got, want) {
		g.t.Errorf("%s\ngave %q, want %q", script, got, want)
	}
}
