package images

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
)

// image is the name in kustomization.yaml.
const image = "registry.example.com/tappet:1"

func TestKubernetes(t *testing.T) {
	tools := tools(t)
	// A socket's path must be short, and the folder holds mounts until the test's namespace ends.
	work := filepath.Join(containerbed.Scratch(), "node")
	testbed.Files{"containers.conf": containerbed.ContainersConf}.WriteTo(t, work)
	s := &shell{t, work, []string{
		"KUBECONFIG=" + work + "/kubeconfig", "CONTAINERS_CONF=" + work + "/containers.conf",
		"NODE_IP=" + containerbed.OutsideIP, "HOME=" + work,
		"PATH=" + filepath.Dir(testbed.Tappet(t)) + ":" + tools + "/kubernetes/bin:" + os.Getenv("PATH"),
	}}
	s.run(containerbed.Shield)
	buildImage(&shell{t, work, s.env[:2]})
	script, err := filepath.Abs("testdata/node.sh")
	testbed.Must(t, err)
	node := testbed.Start(t, s.command(`exec "$1"`, script))
	node.AwaitLine(0, "the API server is ready")
	node.AwaitLine(0, "the node is ready")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.run(`kubectl -n tappet get pods,events; tail -n 5 ./*.log
kubectl -n tappet logs --prefix --tail 20 --selector app.kubernetes.io/name=tappet || true`))
		}
	})

	s.dir = testbed.Example(t, "deploy")
	s.run(testbed.DeployCommands(t, "Kubernetes")[0])
	gateway := testbed.NewGateway(t, s.run("kubectl -n tappet get service gateway -o jsonpath={.spec.clusterIP}")+":8080")
	if reply := gateway.MustCall("hello", "edge"); reply.Zone != "plant" {
		t.Error(reply)
	}

	pods := func() []string {
		return strings.Fields(s.run("kubectl -n tappet get pods -o jsonpath={..metadata.uid}"))
	}
	before := pods()
	load := gateway.StartLoad(slices.Repeat([]testbed.Call{{Target: "hello", Tag: "edge"}}, 2)...)
	s.run("kubectl -n tappet rollout restart statefulset; kubectl -n tappet rollout status statefulset --timeout 10m")
	load.AwaitMore(100)
	replies := load.Stop()
	testbed.MustAllSucceed(t, replies)
	after := pods()
	if len(after) != 5 || slices.ContainsFunc(after, func(id string) bool { return slices.Contains(before, id) }) {
		t.Errorf("the pods were %s, and are %s", before, after)
	}
	t.Logf("%d calls were made during the restart", len(replies))
}

// buildImage leaves it in images.tar, with an image for the pods' sandboxes. Podman builds with no daemon.
func buildImage(s *shell) {
	const podman = "podman --root store --runtime runc --cgroup-manager cgroupfs --events-backend none"
	s.importBases(podman)
	s.run(podman+` build --pull-never --network host --volume "$(go env GOCACHE):/root/.cache/go-build" \
	--file "$1/examples/deploy/Dockerfile" --ignorefile "$1/examples/deploy/Dockerfile.dockerignore" --tag "$2" "$1"
`+podman+` import --change 'CMD ["sleep", "infinity"]' --change 'ENV PATH=/usr/bin' "$3/slim.tar" localhost/sandbox:1
`+podman+` save --multi-image-archive --output images.tar "$2" localhost/sandbox:1`,
		testbed.Root(), image, tools(s.t))
}
