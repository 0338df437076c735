package containerbed

import (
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
		return append(env, "DOCKER_HOST="+Podman(t)), cache
	}
	Need(t, "runc", "slirp4netns")
	return env, cache
}

// podman is given its folder.
const podman = `set -e
for dir in /run /var/lib/cni /var/lib/containers /dev/shm; do if [ -d $dir ]; then mount -t tmpfs scratch $dir; fi; done
exec podman --root "$1/store" --runtime runc --cgroup-manager cgroupfs --events-backend file system service --time 0 "unix://$1/socket"`

// Podman's own limits are above what some machines allow.
const containersConf = `[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
`

var startPodman = sync.OnceValues(func() (*child.Process, error) {
	dir := filepath.Join(scratch(), "podman")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	registries := fmt.Sprintf("[[registry]]\nlocation = %q\ninsecure = true\n", "127.0.0.1")
	for name, text := range map[string]string{"containers.conf": containersConf, "registries.conf": registries} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command("unshare", "--mount", "sh", "-c", podman, "sh", dir)
	cmd.Env = append(os.Environ(), "CONTAINERS_CONF="+dir+"/containers.conf",
		"CONTAINERS_REGISTRIES_CONF="+dir+"/registries.conf")
	cmd.Dir = dir
	cmd.Stdout = log
	cmd.Stderr = log
	return child.Start(cmd)
})

// Podman returns the address of a service that all tests share.
func Podman(t testing.TB) string {
	t.Helper()
	Need(t, "podman", "runc", "iptables")
	service, err := startPodman()
	testbed.Must(t, err)
	socket := filepath.Join(scratch(), "podman", "socket")
	testbed.Await(t, "Podman to listen", func() bool {
		select {
		case <-service.Done():
			log, _ := os.ReadFile(filepath.Join(scratch(), "podman", "log"))
			t.Fatalf("Podman ended: %s", log)
		default:
		}
		conn, err := net.Dial("unix", socket)
		return err == nil && conn.Close() == nil
	})
	return "unix://" + socket
}

// PodmanClient returns a client of the service.
func PodmanClient(t testing.TB) *client.Client {
	api, err := client.New(client.WithHost(Podman(t)))
	testbed.Must(t, err)
	t.Cleanup(func() { _ = api.Close() })
	return api
}

// PodmanContainers returns the ids of all that the service has.
func PodmanContainers(t testing.TB, api *client.Client) (ids []string) {
	found, err := api.ContainerList(context.Background(), client.ContainerListOptions{All: true})
	testbed.Must(t, err)
	for _, item := range found.Items {
		ids = append(ids, item.ID)
	}
	return ids
}
