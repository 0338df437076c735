package spec

import (
	"testing"
	"time"
)

func TestTheRevisionChangesExactlyWhenInstancesAreReplaced(t *testing.T) {
	base := Function{Runtime: Runtime{Command: []string{"./f"}}}
	for key, c := range map[string]struct {
		change   func(*Function)
		replaces bool
	}{
		"command": {func(f *Function) { f.Command = []string{"./g"} }, true},
		"env":     {func(f *Function) { f.Env = map[string]string{"A": "b"} }, true},
		"timeout": {func(f *Function) { f.Timeout = time.Second }, false},
		"tag":     {func(f *Function) { f.Tag = "edge" }, false},
	} {
		changed := base
		c.change(&changed)
		if differs := changed.ID("f") != base.ID("f"); differs != c.replaces || base.SameInstances(changed) == c.replaces {
			t.Errorf("%s: from %v to %v", key, base.ID("f"), changed.ID("f"))
		}
	}
}
