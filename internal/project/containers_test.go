package project

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"tappet/internal/spec"
)

func TestContainerOptions(t *testing.T) {
	for definition, change := range map[string]func(*spec.Function){
		"{image: fn, concurrency: 4, min: 1, max: 2, ready: /up, secrets: {key: a b}, args: [-v, 010], port: 80, processes: 64}": func(f *spec.Function) {
			f.Concurrency, f.Min, f.Max, f.Ready, f.Secrets = 4, 1, 2, "/up", map[string]string{"key": "a b"}
			f.Container = spec.Container{Args: []string{"-v", "010"}, Port: 80, Processes: 64}
		},
		"{image: fn, contract: openwhisk, code: a.js, main: run}": func(f *spec.Function) {
			f.Container = spec.Container{Contract: spec.ContractOpenWhisk, Code: "a.js", Main: "run"}
		},
		"{image: fn, contract: lambda, event: raw}": func(f *spec.Function) {
			f.Container = spec.Container{Contract: spec.ContractLambda, Event: spec.EventRaw}
		},
	} {
		want := withDefaults(change)
		want.Image = "fn"
		got, found := decode(withFunction(definition))
		if diff := cmp.Diff(want, got.Functions["f"]); diff != "" || len(found) > 0 {
			t.Errorf("%s (-want +got):\n%s%s", definition, diff, found)
		}
	}
}
