package images

import (
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
)

func TestCompose(t *testing.T) {
	config := t.TempDir()
	plugin := filepath.Join(tools(t), "docker/bin/docker-compose")
	s := &shell{t, filepath.Join(testbed.Root(), "examples/deploy"), []string{
		"DOCKER_HOST=" + containerbed.Engine(t), "DOCKER_CONFIG=" + config, "TAPPET_TOKEN=for the later commands",
	}}
	s.run(`mkdir "$1/cli-plugins"; ln -s "$2" "$1/cli-plugins/"`, config, plugin)
	s.importBases("docker")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.run("docker compose logs --tail 30"))
		}
		s.run("docker compose down --volumes --timeout 10")
	})
	s.run(testbed.DeployCommands(t, "Compose")[0])
	gateway := testbed.NewGateway(t, "127.0.0.1:8080")
	gateway.MustRunOn("hello", "edge", "edge-1")

	// Another container on the network, with no certificate, is not let in.
	s.run("docker run --detach --name stranger --network tappet_default tappet " +
		"invoker --insecure --label stranger --sets edge --listen :7081 --control control:7071")
	testbed.Await(t, "the stranger to be turned away", func() bool {
		return strings.Contains(s.run("docker logs stranger 2>&1"), "control plane")
	})
	if status := s.run("docker compose exec -T control tappet status"); strings.Contains(status, "stranger") {
		t.Error(status)
	}
	s.run("docker rm --force stranger")
}
