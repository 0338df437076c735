package containerbed

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/moby/moby/client"

	"tappet/internal/testbed"
	"tappet/internal/util/child"
)

// The runtimes, as --runtime names them.
const (
	Runc   = "runc"
	Docker = "docker"
)

// Use returns the variables that make an invoker run containers with this runtime.
// The image cache is the test's own.
func Use(t testing.TB, runtime string) (env []string, cache string) {
	t.Helper()
	// The name shows that a path stays text.
	cache = filepath.Join(t.TempDir(), "image cache, with: marks")
	env = []string{"TAPPET_RUNTIME=" + runtime, "TAPPET_IMAGE_CACHE=" + cache}
	if runtime == Docker {
		return append(env, "DOCKER_HOST="+Engine(t)), cache
	}
	Need(t, "runc", "slirp4netns")
	return env, cache
}

// Engine returns the address of a service that all tests share. It is Podman's, or Docker's own if
// TAPPET_TEST_ENGINE is dockerd.
func Engine(t testing.TB) string {
	t.Helper()
	Need(t, engineName, "runc", "iptables")
	service, err := startEngine()
	testbed.Must(t, err)
	socket := filepath.Join(Scratch(), "engine", "socket")
	testbed.Await(t, engineName+" to listen", func() bool {
		select {
		case <-service.Done():
			log, _ := os.ReadFile(filepath.Join(Scratch(), "engine", "log"))
			t.Fatalf("%s ended: %s", engineName, log)
		default:
		}
		conn, err := net.Dial("unix", socket)
		return err == nil && conn.Close() == nil
	})
	return "unix://" + socket
}

var engineName = cmp.Or(os.Getenv("TAPPET_TEST_ENGINE"), "podman")

// Shield is a script for a mount namespace of one's own. It keeps what runs there from the machine's state and
// settings. An engine or a kubelet changes the listed ones when it starts, and gets copies.
const Shield = `set -e
for dir in /run /opt /var/lib /var/log /dev/shm; do mount -t tmpfs scratch $dir; done
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys
for setting in kernel/panic kernel/panic_on_oops kernel/keys/root_maxkeys kernel/keys/root_maxbytes \
	vm/overcommit_memory vm/panic_on_oom; do
	copy=$(mktemp -p /run)
	cat /proc/sys/$setting >$copy
	mount --bind $copy /proc/sys/$setting
done
mount -t tmpfs -o ro scratch /sys/module
`

// Each of these is given its folder.
var engineScripts = map[string]string{
	"podman": `set -e
for dir in /run /var/lib/cni /var/lib/containers /dev/shm; do if [ -d $dir ]; then mount -t tmpfs scratch $dir; fi; done
exec podman --root "$1/store" --runtime runc --cgroup-manager cgroupfs --events-backend file system service --time 0 "unix://$1/socket"`,
	"dockerd": Shield + `echo '{"deprecated-key-path": "/run/key.json"}' >/run/daemon.json
exec dockerd --config-file /run/daemon.json --data-root "$1/store" --host "unix://$1/socket" --exec-opt native.cgroupdriver=cgroupfs`,
}

// ContainersConf is for Podman, whose own limits are above what some machines allow.
const ContainersConf = `[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
`

var startEngine = sync.OnceValues(func() (*child.Process, error) {
	dir := filepath.Join(Scratch(), "engine")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	registries := fmt.Sprintf("[[registry]]\nlocation = %q\ninsecure = true\n", "127.0.0.1")
	for name, text := range map[string]string{"containers.conf": ContainersConf, "registries.conf": registries} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command("unshare", "--mount", "sh", "-c", engineScripts[engineName], "sh", dir)
	cmd.Env = append(os.Environ(), "CONTAINERS_CONF="+dir+"/containers.conf",
		"CONTAINERS_REGISTRIES_CONF="+dir+"/registries.conf")
	cmd.Dir = dir
	cmd.Stdout = log
	cmd.Stderr = log
	return child.Start(cmd)
})

// EngineClient returns a client of the service.
func EngineClient(t testing.TB) *client.Client {
	api, err := client.New(client.WithHost(Engine(t)))
	testbed.Must(t, err)
	t.Cleanup(func() { _ = api.Close() })
	return api
}

// EngineContainers returns the ids of all that the service has.
func EngineContainers(t testing.TB, api *client.Client) (ids []string) {
	found, err := api.ContainerList(context.Background(), client.ContainerListOptions{All: true})
	testbed.Must(t, err)
	for _, item := range found.Items {
		ids = append(ids, item.ID)
	}
	return ids
}
