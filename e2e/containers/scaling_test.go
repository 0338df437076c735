package containers

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
	"tappet/internal/testbed/imagebed"
)

func TestThousandCallsToAColdFunction(t *testing.T) {
	onBoth(t, func(t *site) {
		s := t.up(
			project(
				"single: {image: %[1]q, concurrency: 1, memory: 32MiB}\nshared: {image: %[1]q}\n\nworkers: {local: {memory: 512MiB}}",
				t.probe(),
			),
		)
		for _, function := range []string{"single", "shared"} {
			instances, refused := map[string]bool{}, 0
			for _, reply := range s.Burst(1000, call{Target: function + "?sleep=2ms"}) {
				if reply.Code == wire.NoWorker.Code && reply.Header.Get("Retry-After") != "" {
					refused++
					continue
				}
				r := t.report(reply)
				instances[r.Instance] = true
				if r.Repeated || function == "single" && r.AtOnce != 1 {
					t.Fatalf("%s: %+v", function, r)
				}
			}
			t.Logf("%s: %d calls ran on %d instances, and %d were refused", function, 1000-refused, len(instances), refused)
			if most := map[string]int{"single": 16, "shared": 1}[function]; len(instances) == 0 || len(instances) > most {
				t.Errorf("%s ran on %d instances, want 1 to %d", function, len(instances), most)
			}
		}
	})
}

func TestAbandonedCallDoesNotShareItsInstance(t *testing.T) {
	t.Parallel()
	site := on(t, containerbed.Runc)
	s := site.up(project("f: {image: %q, concurrency: 1, max: 1, timeout: 1s}", site.probe()))
	s.MustFailWith(call{Target: "f?sleep=1h"}, wire.Timeout)
	if r := site.report(s.MustCall("f", "")); r.AtOnce != 1 {
		t.Errorf("after a timeout: %+v", r)
	}
	ctx, hangUp := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer hangUp()
	s.Send(s.Request(ctx, call{Target: "f?sleep=1h"}))
	if r := site.report(s.MustCall("f", "")); r.AtOnce != 1 {
		t.Errorf("after a hang-up: %+v", r)
	}
}

// Each caller's pause is a little different, so that some calls fall just as the function closes the connection.
func TestFunctionThatClosesIdleConnections(t *testing.T) {
	onBoth(t, func(t *site) {
		s := t.up(project("a: &f {image: %q, args: [impatient]}\nb: *f\nc: *f\nd: *f", t.probe()))
		const calls = 8
		replies := make(chan testbed.Reply)
		for function, pause := range map[string]time.Duration{"a": 997, "b": 998, "c": 999, "d": 1000} {
			go func() {
				for range calls {
					replies <- s.Do(call{Target: function})
					time.Sleep(pause * time.Millisecond)
				}
			}()
		}
		instances := map[string]bool{}
		for range 4 * calls {
			r := t.report(<-replies)
			instances[r.Instance] = true
			if r.Repeated || len(instances) > 4 {
				t.Fatalf("%+v, on one of %d instances", r, len(instances))
			}
		}
	})
}

func TestScalesFromZeroAndBack(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *site) {
		s := t.up(project(`kept: {image: &probe %q, min: 1, memory: 32MiB}
a: {image: *probe, memory: 64MiB}
b: {image: *probe, memory: 64MiB, idle_timeout: 300ms}

workers: {local: {memory: 100MiB}}`, t.probe()))
		awaitMetric(t, s, 1, "tappet_instances", `function="kept"`)
		first := t.report(s.MustCall("a", ""))
		if again := t.report(s.MustCall("a", "")); again.Instance != first.Instance {
			t.Error("a warm instance was not used")
		}
		s.MustCall("b", "")
		a, kept := s.Metric("tappet_instances", `function="a"`), s.Metric("tappet_instances", `function="kept"`)
		if a != 0 || kept != 1 {
			t.Errorf("to make room for b, a has %v instances and kept %v", a, kept)
		}
		awaitMetric(t, s, 32<<20, "tappet_memory_reserved_bytes")
	})
}

func TestNewVersionReplacesTheOld(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *site) {
		registry := imagebed.NewRegistry(t, "password")
		t.env = append(t.env, "DOCKER_CONFIG="+registry.Login())
		version := func(v string) files {
			image := imagebed.Image(t, v1.Config{Cmd: []string{"/app"}},
				containerbed.ProbeLayer(t), imagebed.Layer(t, imagebed.File("version", v)))
			return project("f: {image: %q, concurrency: 2, max: 2}", registry.Push("f:"+t.runtime+v, image))
		}
		s, next := t.up(version("1")), version("2")
		read := call{Target: "f/read?q=/version"}
		s.MustCall(read.Target, "")
		load := s.StartLoad(slices.Repeat([]call{read}, 4)...)

		slow, finish := context.WithCancel(t.Context())
		defer finish()
		registry.Gate.Store(new(func(*http.Request) { <-slow.Done() }))
		seen := len(s.Lines())
		next.WriteTo(t, s.Dir)
		s.AwaitLine(seen, "f on local: pulling ")
		load.AwaitMore(50)
		finish()
		testbed.Await(t, "the new version", func() bool { return s.Do(read).Body == "2" })
		load.AwaitMore(50)
		testbed.MustAllSucceed(t, load.Stop())
		testbed.Await(t, "the old version to go", func() bool { return s.Metric("tappet_instances") <= 2 })
	})
}

func TestWorkersShareTheCacheAndOutliveTheRegistry(t *testing.T) {
	t.Parallel()
	site, registry := on(t, containerbed.Runc), imagebed.NewRegistry(t, "")
	var layerDownloads atomic.Int64
	digest, _ := containerbed.ProbeLayer(t).Digest()
	registry.Gate.Store(new(func(r *http.Request) {
		if strings.HasSuffix(r.URL.Path, digest.String()) {
			layerDownloads.Add(1)
		}
	}))
	p := project("f: {image: %q, min: 1}\n\nworkers: {a: {}, b: {}, c: {}}", registry.Push("f:1", containerbed.Probe(t)))
	awaitMetric(t, site.up(p), 3, "tappet_instances")
	if n := layerDownloads.Load(); n != 1 {
		t.Errorf("three workers downloaded the layer %d times", n)
	}
	registry.Close()
	site.up(p).MustCall("f", "")
}

func TestCachedImageOutlivesItsLogin(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *site) {
		registry := imagebed.NewRegistry(t, "password")
		p := project("f: {image: %q}", registry.Push("login:1", containerbed.Probe(t)))
		for _, config := range []string{registry.Login(), t.TempDir()} {
			t.env = append(t.env, "DOCKER_CONFIG="+config)
			t.up(p).MustCall("f", "")
		}
	})
}

func TestPullAtFirstCall(t *testing.T) {
	t.Parallel()
	site, registry := on(t, containerbed.Runc), imagebed.NewRegistry(t, "")
	site.env = append(site.env, "TAPPET_PULL=call")
	s := site.up(project("used: {image: %q}\nunused: {image: %q}",
		site.probe(), registry.Push("f:1", containerbed.Probe(t))))
	s.MustCall("used", "")
	if registry.Downloads.Load() != 0 {
		t.Error("an image was pulled with no call")
	}
	s.MustCall("unused", "")
}
