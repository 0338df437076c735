package containers

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
	"tappet/internal/testbed/imagebed"
)

func TestEachFailureHasItsMessage(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *site) {
		registry, layer := imagebed.NewRegistry(t, ""), containerbed.ProbeLayer(t)
		layout := func(config v1.Config, layers ...v1.Layer) string {
			return imagebed.Layout(t, imagebed.Image(t, config, layers...))
		}
		app := v1.Config{Cmd: []string{"/app"}}
		t.env = append(t.env, "TAPPET_PREPARED=0")
		s := t.up(project(`missing: {image: "%s/missing:1"}
absent: {image: "oci:absent"}
locked: {image: "%s/f:1"}
foreign: {image: %q}
climbing: {image: %q}
nobody: {image: %q}
hollow: {image: %q}
deaf: {image: &probe %q, args: [deaf], start_timeout: 4s}
unready: {image: *probe, ready: "/ready?after=1h", start_timeout: 4s}
quits: {image: *probe, args: [quit]}
glutton: {image: *probe, args: [glutton], memory: 32MiB}
codeless: {image: *probe, contract: openwhisk, code: absent.js}
nolambda: {image: *probe, contract: lambda, args: [quit]}`,
			registry.Host, imagebed.NewRegistry(t, "password").Host,
			registry.Push("foreign:1", imagebed.ImageFor(t, "s390x", app, layer)),
			layout(app, imagebed.Layer(t, imagebed.File("../outside", ""))),
			layout(v1.Config{Cmd: app.Cmd, User: "stranger"}, layer),
			layout(v1.Config{Cmd: []string{"/not-there"}}, layer), t.probe()))
		for _, test := range [][2]string{
			{"missing", "/missing:1: it does not exist in the registry"},
			{"absent", "oci:absent: it does not exist on this worker"},
			{"locked", "the registry denies access"},
			{"foreign", "it is built for linux/s390x, and this worker is linux/"},
			{"climbing", `the path "../outside" leads out of the image's root`},
			{"nobody", "stranger"},
			{"hollow", "/not-there"},
			{"quits", "ended before it was ready on port 8080: exit status 7"},
			{"glutton", t.killedForMemory("32 MiB")},
			{"deaf", "did not listen on port 8080 within its start_timeout"},
			{"unready", "answered 503 to GET /ready"},
			{"codeless", "cannot read the code absent.js: no such file"},
			{"nolambda", "ended before it asked the Runtime API for a call: exit status 7"},
		} {
			t.mustBeRefused(s, test[0], test[1])
		}

		registry.Push("missing:1", containerbed.Probe(t))
		testbed.Await(t, "the image to be tried again", func() bool { return s.Do(call{Target: "missing"}).OK() })
	})
}

func TestCallMovesOnFromAWorkerThatCannotStartIt(t *testing.T) {
	t.Parallel()
	site := on(t, containerbed.Runc)
	cluster := testbed.NewCluster(t)
	control, gateway := cluster.Control("control"), cluster.Gateway("gateway", "")
	image := strings.TrimPrefix(site.probe(), "oci:")
	for label, dir := range map[string]string{"lacks": t.TempDir(), "has": filepath.Dir(image)} {
		cluster.Worker(spec.Profile{Label: label}, "--dir", dir, "--runtime", site.runtime, "--image-cache", site.cache)
	}
	p := project("f: {image: 'oci:%s'}\n\nworkers: {lacks: {}, has: {}}", filepath.Base(image))
	p["policy.yaml"] = "- default: [{workers: [lacks, has], strategy: best_first}]"
	control.Apply(p)
	control.AwaitHealthy("lacks", "has", "gateway")
	for range 20 {
		gateway.MustRunOn("f", "", "has")
	}
	testbed.Await(t, "the status to say why", func() bool {
		return strings.Contains(control.Member("lacks").Load.Problems["f"], "does not exist")
	})
}

func TestNoRuntimeSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	site := on(t, containerbed.Runc)
	site.env = append(site.env, "TAPPET_RUNTIME=auto", "PATH="+t.TempDir(), "DOCKER_HOST=unix://"+t.TempDir()+"/absent")
	site.mustBeRefused(site.up(project("f: {image: 'oci:f'}")),
		"f", "for the runtime runc, runc is not installed, and slirp4netns is not installed; for the runtime docker, ")
}

func TestAutoFallsBackOnDocker(t *testing.T) {
	t.Parallel()
	site := on(t, containerbed.Docker)
	site.env = append(site.env, "TAPPET_RUNTIME=auto", "PATH="+t.TempDir())
	s := site.up(project("f: {image: %q}", site.probe()))
	s.MustCall("f", "")
	s.AwaitLine(0, "runtime=docker")
}

func TestNoImageNoSetUp(t *testing.T) {
	t.Parallel()
	site := on(t, containerbed.Runc)
	site.up(project("f: {url: %q}", testbed.NewWitness(t).URL)).MustCall("f", "")
	if _, err := os.Stat(site.cache); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the image cache was made: %v", err)
	}
}

func TestWrongFlags(t *testing.T) {
	t.Parallel()
	containerbed.Need(t)
	for _, flag := range []string{
		"--runtime=lxc", "--image-cache-size=0", "--prepared=-1", "--pull=never",
		"--container-subnet=10.0.2.0", "--container-subnet=10.0.2.1/24", "--container-subnet=10.0.2.0/30",
		"--container-subnet=127.0.0.0/8", "--container-subnet=224.0.0.0/24", "--container-subnet=0.0.0.0/8",
	} {
		name, _, _ := strings.Cut(flag, "=")
		cmd := testbed.Command(t, "invoker", "--listen", testbed.FreeAddress(t), "--state-dir", t.TempDir(), flag)
		testbed.Run(t, cmd).MustFail(t, 2, name+" takes")
	}
}
