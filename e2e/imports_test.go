package e2e

import (
	"os/exec"
	"regexp"
	"testing"

	"tappet/internal/testbed"
)

func TestImportsPointTowardTheModel(t *testing.T) {
	for pkg, forbidden := range map[string]string{
		"tappet/policy":             `envoyproxy|tappet/(discovery|xds|envoy|invoker|internal/(spec|wire|project))`,
		"tappet/discovery":          `envoyproxy|tappet/(xds|envoy|invoker)`,
		"tappet/xds/internal/model": `envoyproxy`,
		"tappet/cmd/tappet-invoker": `envoyproxy|tappet/(xds|envoy)`,
	} {
		imports := testbed.Run(t, exec.Command("go", "list", "-deps", pkg)).Must(t)
		if found := regexp.MustCompile(`.*(` + forbidden + `).*`).FindString(imports); found != "" {
			t.Errorf("%s imports %s", pkg, found)
		}
	}
}
