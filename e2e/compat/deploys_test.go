package compat

import (
	"fmt"
	"testing"

	"tappet/internal/spec"
	"tappet/internal/testbed"
)

func TestChecksAndSourcesBesideTheLastRelease(t *testing.T) {
	t.Parallel()
	released, current := testbed.Released(t), testbed.Tappet(t)
	project := func(keys string) string {
		config := fmt.Sprintf("{version: 1, functions: {f: {%s}}}", keys)
		return files{"tappet.yaml": config, "code/file": ""}.Dir(t)
	}
	hello := fmt.Sprintf("command: [%q, hello]", current)
	cluster := testbed.NewCluster(t)
	control, gateway := cluster.Control("control"), cluster.Gateway("gateway", "")
	cluster.Worker(spec.Profile{Label: "new"})
	cluster.Program = released
	cluster.Worker(spec.Profile{Label: "old"})
	control.AwaitHealthy("gateway", "new", "old")

	cli(t, released, control, "apply", project(hello)).Must(t)
	cli(t, released, control, "apply", project(hello+", env: {A: b}")).Must(t)
	cli(t, released, control, "apply", project("command: [./absent]")).MustFail(t, 1, "cannot start on new")
	gateway.MustCall("f", "")
	cli(t, current, control, "apply", project(hello+", source: code")).
		MustFail(t, 1, `the worker "old" lacks the features ["source"]`)

	older := testbed.NewCluster(t)
	older.Program = released
	control = older.Control("control")
	cli(t, current, control, "apply", project(hello)).Must(t)
	cli(t, current, control, "apply", project(hello+", source: code")).MustFail(t, 1, "too old for this")
}
