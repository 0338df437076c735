package e2e

import (
	"fmt"
	"slices"
	"testing"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

func TestChainFinishesThroughChanges(t *testing.T) {
	t.Parallel()
	cluster, control := vaultAndCloud(t)
	witness := testbed.NewWitness(t)
	witness.AllowRepeats = true
	witness.HandleFunc("/b/", failWith(200))
	// In a chain, %[1]s is the tag and %[2]s the URL of its second step.
	release := func(unknown, tag, chain string) files {
		return files{"policy.yaml": vaultScript(tag), "tappet.yaml": fmt.Sprintf(
			"{version: 1, unknown_tag: %[3]s, functions: {a: {url: %[4]q}, "+chain+"}}",
			tag, witness.URL+"/b", unknown, witness.URL)}
	}
	const (
		pinned     = "b: {url: %[2]q}, pay: {chain: [a, b], tag: %[1]s}"
		replaced   = "b2: {url: %[2]q}, pay: {chain: [a, b2], tag: %[1]s}"
		pinnedStep = "b: {url: %[2]q, tag: %[1]s}, pay: {chain: [a, b]}"
		open       = "b: {url: %[2]q}, pay: {chain: [a, b]}"
	)
	control.Apply(release("default", "billing", pinned))
	gateway := readyGateway(cluster, "vault")
	for _, c := range []struct{ name, unknown, tag, before, newTag, after, want string }{
		{"renamed, unknown is default", "default", "", pinned, "payments", pinned, "vault-1"},
		{"renamed", "error", "", pinned, "payments", pinned, "vault-1"},
		{"step replaced", "error", "", pinned, "billing", replaced, "vault-1"},
		{"step replaced, and renamed", "default", "", pinned, "payments", replaced, "vault-1"},
		{"the step's pin renamed", "error", "", pinnedStep, "payments", pinnedStep, "vault-1"},
		{"the pin and its tag removed", "default", "", pinned, "payments", open, wire.StepFailed.Code},
		{"the caller's tag removed", "default", "billing", open, "payments", open, wire.StepFailed.Code},
	} {
		control.Apply(release(c.unknown, "billing", c.before))
		done := witness.Hold(gateway.Gateway, "pay", c.tag)
		control.Apply(release(c.unknown, c.newTag, c.after))
		witness.Release()
		if reply := <-done; reply.Code+reply.Worker != c.want {
			t.Errorf("%s: want %s: %s", c.name, c.want, reply)
		}
	}
}

func TestStepFollowsItsChainsPinThoughTheOldTagLivesOn(t *testing.T) {
	t.Parallel()
	cluster, control := vaultAndCloud(t)
	cluster.Worker(spec.Profile{Label: "small", Slots: 1})
	control.AwaitHealthy("small")
	witness := testbed.NewWitness(t)
	witness.AllowRepeats = true
	witness.HandleFunc("/b/", failWith(200))
	apply := func(pin, red, blue string) {
		control.Apply(files{"policy.yaml": only("red", red) + only("blue", blue), "tappet.yaml": fmt.Sprintf(
			`{version: 1, wait: 1m, functions: {a: {url: %[1]q}, b: {url: "%[1]s/b"}, `+
				`inner: {chain: [b]}, pay: {chain: [a, [inner, b], b]%s}}}`, witness.URL, pin)})
	}
	mustRunOnlyOn := func(what, worker string, skip int, reply testbed.Reply) {
		t.Helper()
		if runs := witness.Runs(reply.ID); !reply.OK() || !slices.Equal(slices.Compact(runs[skip:]), []string{worker}) {
			t.Errorf("%s: the steps ran on %v: %s", what, runs, reply)
		}
	}
	apply(", tag: red", "vault-1", "cloud-1")
	gateway := readyGateway(cluster, "vault")
	done := witness.Hold(gateway.Gateway, "pay", "")
	apply(", tag: blue", "cloud-1", "vault-1")
	witness.Release()
	mustRunOnlyOn("two tags swap names", "vault-1", 0, <-done)

	apply("", "cloud-1", "vault-1")
	done = witness.Hold(gateway.Gateway, "pay", "red")
	apply(", tag: blue", "cloud-1", "vault-1")
	witness.Release()
	mustRunOnlyOn("the chain gets a pin", "vault-1", 1, <-done)

	apply(", tag: red", "small", "vault-1")
	witness.Hold(gateway.Gateway, "a", "red")
	waiting := make(chan testbed.Reply, 1)
	go func() { waiting <- gateway.Do(call{Target: "pay"}) }()
	testbed.Await(t, "the first step to wait", func() bool { return control.Member("gateway-vault").Waiting == 1 })
	apply(", tag: blue", "small", "vault-1")
	mustRunOnlyOn("the pin changes while the first step waits", "vault-1", 0, <-waiting)
}

func TestUploadNeverFallsToTheDefaultTag(t *testing.T) {
	t.Parallel()
	cluster, control := vaultAndCloud(t)
	url := testbed.NewWitness(t).URL
	// Each tag has a rule of its own, so that each release retires the walks.
	tag := func(name string, limit int) string {
		return fmt.Sprintf("- %s:\n    - workers: [vault-1]\n      invalidate: max_concurrent_invocations %d\n"+
			"  followup: fail\n", name, limit)
	}
	config := `{version: 1, unknown_tag: default, tag_from: [%s], functions: {f: {url: %q}, ` +
		`renamed: {url: %[2]q, tag: %[3]s}, unpinned: {url: %[2]q%[4]s}, orphan: {url: %[2]q%[5]s}}}`
	var gateway *testbed.GatewayRole
	for _, sources := range []string{"header", "query, header"} {
		control.Apply(files{
			"policy.yaml": tag("billing", 11) + tag("kept", 12) + only("default", "cloud-1"),
			"tappet.yaml": fmt.Sprintf(config, sources, url, "billing", ", tag: kept", ", tag: billing"),
		})
		if gateway == nil {
			gateway = readyGateway(cluster, "vault")
		}
		cases := []struct{ function, tag, want string }{
			{"f", "billing", wire.UnknownTag.Code},
			{"f", "kept", "vault-1"},
			{"f", "", "cloud-1"},
			{"f", "never-known", "cloud-1"},
			{"renamed", "", "vault-1"},
			{"unpinned", "", "vault-1"},
			{"orphan", "", wire.UnknownTag.Code},
		}
		var uploads []upload
		for _, c := range cases {
			uploads = append(uploads, startUpload(t, gateway, c.function, c.tag))
		}
		control.Apply(files{
			"policy.yaml": tag("payments", 13) + tag("kept", 14) + only("default", "cloud-1, nobody"),
			"tappet.yaml": fmt.Sprintf(config, sources, url, "payments", "", ""),
		})
		for i, c := range cases {
			if got := uploads[i].finish(); got != c.want {
				t.Errorf("%s with the tag %q from %s: got %q, want %s", c.function, c.tag, sources, got, c.want)
			}
		}
		gateway.MustRunOn("f", "billing", "cloud-1")
	}
}
