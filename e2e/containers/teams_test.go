package containers

import (
	"fmt"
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

func TestATeamWithoutCommandsReadsNothingOfTheWorker(t *testing.T) {
	t.Parallel()
	site := on(t, containerbed.Runc)
	registry := imagebed.NewRegistry(t, "")
	probe := registry.Push("probe:1", site.probeWith("probe"))
	cluster := testbed.NewCluster(t).Secured()
	control, gateway := cluster.Control("control"), cluster.Gateway("gateway", "")
	worker := cluster.Worker(spec.Profile{Label: "edge-1", Zone: "plant", Sets: []string{"edge", "office"}},
		"--runtime", site.runtime, "--image-cache", site.cache)
	control.AwaitHealthy("edge-1", "gateway")
	example := testbed.Example(t, "teams")
	operator := files{
		"tappet.yaml": "{version: 1, functions: {}, projects: {vision: {tags: [plant]}, other: {tags: [plant]}}}",
		"policy.yaml": "- plant: [{workers: [edge-1]}]",
	}
	control.Apply(operator)
	team := func(name, keys string) testbed.Result {
		text := fmt.Sprintf("{version: 1, project: %s, functions: {%[1]s: {tag: plant, %s}}}", name, keys)
		return control.Tappet("apply", files{"tappet.yaml": text, "code/text": "own"}.Dir(t))
	}
	for _, name := range []string{"vision", "other"} {
		cmd := testbed.Command(t, "secret", "set", "db", "--project", name, "--admin", control.AdminAddress)
		cmd.Stdin = strings.NewReader("secret-of-" + name)
		testbed.Run(t, cmd).Must(t)
		team(name, fmt.Sprintf("image: %q, source: code, secrets: {db: {stored: db}}", probe)).Must(t)
		testbed.MustHave(t, gateway.MustCall(name+"/read?q=/run/secrets/db", "").Body, "secret-of-"+name)
	}

	key := filepath.Join(worker.Certs, "key.pem")
	for _, keys := range []string{
		fmt.Sprintf("command: [cat, %q]", key),
		"url: 'http://" + control.AdminAddress + "'",
		"platform: true",
		fmt.Sprintf("image: %q, secrets: {db: %q}", probe, key),
		fmt.Sprintf("image: %q, contract: openwhisk, code: %q", probe, key),
		fmt.Sprintf("image: %q", "archive:"+key),
		fmt.Sprintf("image: %q", "oci:"+site.cache),
	} {
		team("vision", keys).MustFail(t, 1, `needs "commands: true"`)
	}
	for _, stored := range []string{"other/db", "../other/db"} {
		keys := fmt.Sprintf("image: %q, secrets: {db: {stored: %q}}", probe, stored)
		team("vision", keys).MustFail(t, 1, "cannot be the name")
	}
	for _, path := range []string{key, "/app/../.." + key, "/proc/1/root" + key, filepath.Join(worker.StateDir, "secrets.key")} {
		if reply := gateway.Do(call{Target: "vision/read?q=" + path}); strings.Contains(reply.Body, "KEY") {
			t.Errorf("it read %s", path)
		}
	}

	t.Log("a changed secret replaces a container")
	cmd := testbed.Command(t, "secret", "set", "db", "--project", "other", "--admin", control.AdminAddress)
	cmd.Stdin = strings.NewReader("changed")
	testbed.Run(t, cmd).Must(t)
	testbed.Await(t, "the new value",
		func() bool { return gateway.MustCall("other/read?q=/run/secrets/db", "").Body == "changed" })

	t.Log("the example's team runs, on an image with this machine's Python")
	python := registry.Push("python:1",
		imagebed.Image(t, v1.Config{Env: []string{"PATH=/usr/local/bin"}}, containerbed.PythonLayer(t)))
	text, err := os.ReadFile(filepath.Join(example, "vision", "tappet.yaml"))
	testbed.Must(t, err)
	files{"vision/tappet.yaml": strings.Replace(string(text), "python:3.13-slim", python, 1)}.WriteTo(t, example)
	control.Tappet("apply", filepath.Join(example, "vision")).Must(t)
	testbed.MustHave(t, gateway.Do(call{Target: "inspect", Body: []byte("picture")}).Body, "inspected 7 bytes in plant")
}
