package containers

import (
	"os"
	"slices"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
	"tappet/internal/testbed/imagebed"
)

// The probe is a child that listens on PORT. TAPPET_TEST_WATCHDOG may name a static build of the real watchdog.
func TestWatchdogWithAChildThatReadsPORT(t *testing.T) {
	t.Parallel()
	site := on(t, containerbed.Runc)
	watchdog := os.Getenv("TAPPET_TEST_WATCHDOG")
	if watchdog == "" {
		watchdog = containerbed.BuildStatic(t, "internal/testbed/containerbed/watchdog")
	}
	program, err := os.ReadFile(watchdog)
	testbed.Must(t, err)
	image := imagebed.Image(t, v1.Config{
		Cmd: []string{"/fwatchdog"}, Env: []string{"mode=http", "fprocess=/app", "upstream_url=http://127.0.0.1:8082"},
	}, containerbed.ProbeLayer(t), imagebed.Layer(t, imagebed.File("fwatchdog", string(program))))
	s := site.up(project(`image: {image: %q, ready: /ready}
command: {command: [%q], ready: /ready, env: {mode: http, fprocess: %q, upstream_url: "http://%s"}}`,
		imagebed.Layout(t, image), watchdog, containerbed.BuildStatic(t, "internal/testbed/containerbed/probe"),
		testbed.FreeAddress(t)))
	for _, function := range []string{"image", "command"} {
		if r := site.report(s.MustCall(function, "")); !slices.Contains(r.Env, "mode=http") {
			t.Errorf("%s: %+v", function, r)
		}
	}
}
