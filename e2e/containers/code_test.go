package containers

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
	"tappet/internal/testbed/imagebed"
)

func (t *site) probeWith(build string) v1.Image {
	config := v1.Config{Entrypoint: []string{"/bin/probe"}, User: "1000"}
	probe, err := os.ReadFile(containerbed.BuildStatic(t, "internal/testbed/containerbed/probe"))
	testbed.Must(t, err)
	return imagebed.Image(t, config,
		imagebed.Layer(t, imagebed.Dir("bin"), imagebed.File("bin/probe", string(probe))),
		imagebed.Layer(t, imagebed.File("build", build)))
}

func TestSourcesAndImagesAreShipped(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *site) {
		image := t.probeWith("shipped")
		p := project("mounted: {image: %q, ship: true, source: code}\nsaved: {image: %q, ship: true}",
			imagebed.Layout(t, image), imagebed.Archive(t, image))
		p["code/lib/text"] = "first"
		s := t.up(p)
		if dir := t.report(s.MustCall("mounted", "")).Dir; dir != spec.SourceDir {
			t.Errorf("it starts in %s", dir)
		}
		testbed.MustHave(t, s.MustCall("mounted/read?q=lib/text", "").Body, "first")
		testbed.MustHave(t, s.MustCall("saved/read?q=/build", "").Body, "shipped")
		s.Save(files{"code/lib/text": "second"})
		testbed.MustHave(t, s.MustCall("mounted/read?q=/app/lib/text", "").Body, "second")
	})
}

func TestAMovedTagLeavesOneBuild(t *testing.T) {
	t.Parallel()
	site := on(t, containerbed.Runc)
	registry := imagebed.NewRegistry(t, "")
	p := project("f: {image: %q}", registry.Push("f:latest", site.probeWith("first")))
	p["policy.yaml"] = "- default: [{workers: [set: ], strategy: random}]"
	cluster := testbed.NewCluster(t)
	control, gateway := cluster.Control("control"), cluster.Gateway("gateway", "")
	join := func(label string) {
		cache := filepath.Join(site.cache, label)
		cluster.Worker(spec.Profile{Label: label}, "--runtime", site.runtime, "--image-cache", cache)
		control.AwaitHealthy(label, "gateway")
	}
	mustAllRun := func(build string) {
		t.Helper()
		seen := map[string]bool{}
		testbed.Await(t, "a call on each worker", func() bool {
			reply := gateway.MustCall("f/read?q=/build", "")
			if seen[reply.Worker] = true; reply.Body != build {
				t.Fatalf("want the build %q: %s", build, reply)
			}
			return len(seen) == 2
		})
	}

	t.Log("the first worker to join decides")
	control.Apply(p)
	join("early")
	testbed.Await(t, "the tag to be resolved", func() bool { return control.Status().Version == 2 })
	registry.Push("f:latest", site.probeWith("second"))
	join("late")
	mustAllRun("first")

	control.Tappet("apply", p.Dir(t), "--timeout", "1m").Must(t)
	mustAllRun("second")
	control.Tappet("rollback", "--timeout", "1m").Must(t)
	mustAllRun("first")

	t.Log("a registry that is down changes nothing")
	registry.Close()
	result := control.Tappet("apply", p.Dir(t))
	testbed.MustHave(t, result.Must(t)+result.Stderr, "keeps the image")
	mustAllRun("first")
}

// smallDisk is a file system in the tests' own mount namespace.
func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	testbed.Run(t, exec.Command("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", dir)).Must(t)
	t.Cleanup(func() { testbed.Run(t, exec.Command("umount", "--lazy", dir)).Must(t) })
	return dir
}

func TestFullDisksChangeNothing(t *testing.T) {
	t.Parallel()
	containerbed.Need(t)
	cluster := testbed.NewCluster(t)
	control := cluster.Control("control", "--state-dir", smallDisk(t))
	gateway := cluster.Gateway("gateway", "")
	cluster.Worker(spec.Profile{Label: "w"}, "--image-cache", smallDisk(t))
	control.AwaitHealthy("gateway", "w")
	apply := func(data []byte) testbed.Result {
		p := project("f: {command: [%q], source: code}", testbed.Build(t, "internal/testbed/containerbed/probe"))
		p["code/data"] = string(data)
		return control.Tappet("apply", p.Dir(t))
	}
	apply([]byte("small")).Must(t)
	gateway.MustCall("f", "")

	// Zeros are small until they are unpacked.
	large := make([]byte, 2<<20)
	apply(large).MustFail(t, 1, "the disk of the worker's image cache is full")
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	apply(large).MustFail(t, 1, `the disk of the control plane "control" is full`)
	if reply := gateway.MustCall("f/read?q=data", ""); reply.Body != "small" || control.Status().StoredVersion != 1 {
		t.Error(reply)
	}
	apply([]byte("small again")).Must(t)
}
