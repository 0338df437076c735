// Package images builds the Dockerfile, and runs the image as compose.yaml and the Kubernetes manifests say.
// "make test-docker" and "make test-kubernetes" fetch what it needs, and run it.
package images

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
)

func TestMain(m *testing.M) { containerbed.Main(m) }

// slowly allows for a build with no cache.
const slowly = 20 * time.Minute

// tools is the folder that testdata/fetch.sh has filled.
func tools(t *testing.T) string {
	dir := os.Getenv("TAPPET_TEST_TOOLS")
	if dir == "" {
		t.Skip(`it takes minutes, so only "make test-docker" or "make test-kubernetes" runs it`)
	}
	containerbed.Need(t)
	return dir
}

// shell runs scripts in one folder, with variables of its own.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func (s *shell) command(script string, args ...string) *exec.Cmd {
	cmd := exec.Command("bash", append([]string{"-euo", "pipefail", "-c", script, "bash"}, args...)...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), s.env...)
	return cmd
}

func (s *shell) run(script string, args ...string) string {
	s.t.Helper()
	return testbed.RunWithin(s.t, slowly, s.command(script, args...)).Must(s.t)
}

// importBases gives the engine an image under each name that the Dockerfile starts from, since no registry is in
// reach. A build takes its Go modules and its wheel from this machine.
func (s *shell) importBases(engine string) {
	sources := http.NewServeMux()
	modules := filepath.Join(strings.TrimSpace(s.run("go env GOMODCACHE")), "cache", "download")
	sources.Handle("/go/", http.StripPrefix("/go", http.FileServer(http.Dir(modules))))
	sources.Handle("/wheels/", http.FileServer(http.Dir(tools(s.t))))
	listener, err := net.Listen("tcp", containerbed.OutsideIP+":0")
	testbed.Must(s.t, err)
	server := &http.Server{Handler: sources}
	s.t.Cleanup(func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()

	s.run(`tools=$1 sources=$2
path="ENV PATH=/usr/local/go/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"
for base in $(awk '$1 == "FROM" {print $2}' "$3"); do
	case $base in
	debian:*) from=(--change "$path" "$tools/slim.tar") ;;
	*) from=(--change "$path" --change "ENV GOPROXY=$sources/go" --change "ENV PIP_NO_INDEX=1"
		--change "ENV PIP_FIND_LINKS=$sources/wheels/" --change "ENV PIP_TRUSTED_HOST=$4" "$tools/tools.tar") ;;
	esac
	`+engine+` import "${from[@]}" "docker.io/library/$base"
done`, tools(s.t), "http://"+listener.Addr().String(),
		filepath.Join(testbed.Root(), "examples/deploy/Dockerfile"), containerbed.OutsideIP)
}
