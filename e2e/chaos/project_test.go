package chaos

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"tappet/e2e/chaos/history"
	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
	"tappet/internal/testbed/imagebed"
)

const idempotent, chain, shipped = "repeatable", "chain", "shipped"

var (
	functions = []string{"command", idempotent, "container"}
	steps     = []string{"command", "container"}
)

// called adds the function whose code changes. Its instances come and go with that, so no other fault aims at them.
func called() []string {
	if *released {
		return functions
	}
	return append(slices.Clip(functions), shipped)
}

const program = "e2e/chaos/testdata/function"

// definitions gives each function its name as an argument, by which its process can be found.
// The timeouts, of a minute, outlast every fault. The wait is short enough for a flood to use it up.
func definitions(t *testing.T, function string) string {
	image := imagebed.Layout(t,
		imagebed.Image(t, v1.Config{Entrypoint: []string{"/app"}}, containerbed.GoLayer(t, program)))
	return fmt.Sprintf(`version: 1
wait: 5s
unknown_tag: default
services: {db: "http://%[4]s/db"}
functions:
  command:
    command: [%[1]q, command]
    placement: hash
    <<: &all {min: 1, platform: true, cost: db, env: {WITNESS: %[3]q, GOMAXPROCS: "1"}}
  repeatable: {command: [%[1]q, repeatable], idempotent: true, <<: *all}
  container: {image: %[2]q, args: [container], memory: 128MiB, <<: *all}
`, function, image, witnessAddress, platformAddress)
}

// project pins the chain to the vault, by whatever name the script has for it.
func (s *system) project(script history.Script) testbed.Files {
	rest := fmt.Sprintf(`  %s: {chain: [%s, %s], tag: %s}
workers:
  %s: {zone: b, direct: true, platform: {kind: http, url: "http://%s:%d"}}
`, chain, steps[0], steps[1], cmp.Or(script[vault].Name, vault), direct, s.hosts[direct].IP, platformPort)
	if !*released {
		// Faults fail calls and slow them down, and that must not decide how a rollout ends.
		// Each apply has a new revision, so that it starts a rollout and other faults meet one.
		s.revisions++
		rest = fmt.Sprintf(`  %s:
    command: [%q, %[1]s, "%[3]d"]
    source: code
    rollout: {min_calls: 1000000, steps: [{zones: [a], percent: 50}, {percent: 50}]}
    <<: *all
`, shipped, s.function, s.revisions) + rest
	}
	return testbed.Files{"tappet.yaml": s.definitions + rest, "policy.yaml": script.String(), "code/edit": s.code}
}
