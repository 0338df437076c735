// Package deploys tests how code reaches workers, and how a new revision takes over.
package deploys

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

type (
	call  = testbed.Call
	files = testbed.Files
)

// site has the workers a and b, in zones of those names, and the worker out, which no tag permits.
// Each has its own folders. The tags a and b lead to one worker, and both to either.
type site struct {
	*testing.T
	cluster *testbed.Cluster
	control *testbed.ControlRole
	gateway *testbed.GatewayRole
	workers map[string]*testbed.Role
	caches  map[string]string
	// keys are more of the function's, and script is the next apply's.
	keys, script string
}

const script = `
- a:
    - workers: [a]
  followup: fail
- b:
    - workers: [b]
  followup: fail
- both: [{workers: [a, b], strategy: random}]
- default: [{workers: [a, b], strategy: random}]
`

func newSite(t *testing.T, cluster *testbed.Cluster) *site {
	s := &site{T: t, cluster: cluster, script: script, workers: map[string]*testbed.Role{}, caches: map[string]string{}}
	s.control = cluster.Control("control")
	s.gateway = cluster.Gateway("gateway", "")
	for _, label := range []string{"a", "b", "out"} {
		s.addWorker(spec.Profile{Label: label, Zone: label})
	}
	s.control.AwaitHealthy("gateway", "a", "b", "out")
	return s
}

func (s *site) addWorker(profile spec.Profile, args ...string) {
	s.caches[profile.Label] = s.TempDir()
	s.workers[profile.Label] = s.cluster.Worker(profile,
		append(args, "--dir", s.TempDir(), "--image-cache", s.caches[profile.Label])...)
}

func program(t testing.TB) string { return testbed.Build(t, "e2e/deploys/testdata/function") }

func (s *site) project(code string) files {
	return files{
		"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {source: f, command: [%q], %s}}}", program(s), s.keys),
		"policy.yaml": s.script,
		"f/code":      code,
	}
}

func (s *site) try(code string) testbed.Result {
	s.Helper()
	return s.control.Tappet("apply", s.project(code).Dir(s), "--timeout", "1m")
}

func (s *site) deploy(code string) string {
	s.Helper()
	return s.try(code).Must(s)
}

func codeOf(reply testbed.Reply) string {
	code, _, _ := strings.Cut(reply.Body, "/")
	return code
}

func revisionOf(reply testbed.Reply) string { return reply.Header.Get(wire.RevisionHeader) }

// mustServe wants this code on the worker of each tag, and returns its revision.
func (s *site) mustServe(code string, tags ...string) (revision string) {
	s.Helper()
	for _, tag := range tags {
		reply := s.gateway.MustCall("f", tag)
		if codeOf(reply) != code {
			s.Fatalf("want %q under the tag %s: %s", code, tag, reply)
		}
		revision = revisionOf(reply)
	}
	return revision
}

func (s *site) startLoad() *testbed.Load {
	return s.gateway.StartLoad(call{Target: "f?sleep=10ms", Tag: "a"}, call{Target: "f?sleep=10ms", Tag: "b"},
		call{Target: "f?sleep=200ms", Tag: "both"})
}

// cachedCode counts the folders of code that a worker has.
func (s *site) cachedCode(worker string) int {
	entries, _ := filepath.Glob(filepath.Join(s.caches[worker], "v1", "layers", "code*"))
	return len(entries)
}
