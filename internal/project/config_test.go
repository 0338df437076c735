package project

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tappet/internal/scheduling/schedule"
	"tappet/internal/source"
	"tappet/internal/spec"
)

const (
	smallest = "version: 1\nfunctions: {f: {command: [./f]}}\n"
	fullest  = `version: 1
policy: rules
distribution: isolated
tag_from: [query, header]
unknown_tag: default
max_body: 1KiB
wait: 0
queue: 0
controllers:
  no: {zone: 1e3}
workers:
  b: &big {zone: plant, sets: [gpu, 010, gpu], weight: 100, slots: 8, memory: 1GiB, distribution: shared}
  007:
  c: {<<: *big, sets: edge, weight: 2}
functions:
  run:
    command: [sh, -c, "echo $PORT", 010, ""]
    tag: default
    env: {DEBUG: yes, EMPTY: "", PIN: 007}
    memory: 128M
    cpu: 0.5
    timeout: 24h
    start_timeout: 1m30s
    idle_timeout: 1ms
    eject_after: 3
    eject_for: 2s
  far: {url: "https://localhost:9000/base"}
  box: {image: "oci:./box"}
  all: {chain: [run, [far, box]]}
`
)

func decode(text string) (*config, source.Diagnostics) {
	var d decoder
	c := d.config(source.File{Name: "f", Text: text})
	return c, d.Report.Diagnostics()
}

func withDefaults(change func(*spec.Function)) spec.Function {
	f := spec.DefaultFunction()
	change(&f)
	return f
}

func TestConfig(t *testing.T) {
	for text, want := range map[string]Project{
		smallest: {
			Settings:  spec.DefaultSettings(),
			Workers:   []spec.Profile{{Label: "local", Weight: 1, Slots: spec.DefaultSlots}},
			Functions: map[string]spec.Function{"f": withDefaults(func(f *spec.Function) { f.Command = []string{"./f"} })},
		},
		fullest: {
			Settings: spec.Settings{
				Distribution: "isolated", TagFrom: []spec.TagSource{"query", "header"}, UnknownTagIsDefault: true, MaxBody: 1024, Scheduling: schedule.Default(),
			},
			Controllers: []spec.Profile{{Label: "no", Zone: "1e3"}},
			Workers: []spec.Profile{
				{Label: "007", Weight: 1, Slots: spec.DefaultSlots},
				{
					Label: "b", Zone: "plant", Sets: []string{"gpu", "010"}, Weight: 100, Slots: 8, Memory: 1 << 30, Distribution: "shared",
				},
				{Label: "c", Zone: "plant", Sets: []string{"edge"}, Weight: 2, Slots: 8, Memory: 1 << 30, Distribution: "shared"},
			},
			Functions: map[string]spec.Function{
				"run": {
					Runtime: spec.Runtime{Command: []string{"sh", "-c", "echo $PORT", "010", ""}},
					Routing: spec.Routing{Tag: "default"},
					Process: spec.Process{Env: map[string]string{"DEBUG": "yes", "EMPTY": "", "PIN": "007"}, Memory: 128e6, CPU: 0.5},
					Limits: spec.Limits{
						Timeout: 24 * time.Hour, StartTimeout: 90 * time.Second, IdleTimeout: time.Millisecond, EjectAfter: 3, EjectFor: 2 * time.Second,
					},
				},
				"far": withDefaults(func(f *spec.Function) { f.URL = "https://localhost:9000/base" }),
				"box": withDefaults(func(f *spec.Function) { f.Image = "oci:./box" }),
				"all": withDefaults(func(f *spec.Function) { f.Chain = [][]string{{"run"}, {"far", "box"}} }),
			},
		},
	} {
		got, found := decode(text)
		got.FunctionPos = nil
		want.Name = spec.MainProject
		if diff := cmp.Diff(want, got.Project, cmp.AllowUnexported(Tests{})); diff != "" || len(found) > 0 {
			t.Errorf("(-want +got):\n%s%s", diff, found)
		}
	}
}

// withFunction puts a definition at line 3, column 6.
func withFunction(definition string) string { return "version: 1\nfunctions:\n  f: " + definition }

var mistakes = []struct{ text, at, want string }{
	{"", "1:1: error", "empty"},
	{"- a", "1:1: error", "expected a mapping"},
	{smallest + "---\nwait: 1s", "4:1: error", "one document"},
	{"functions: {f: {command: f}}", "1:1: error", `"version" is missing`},
	{"version: 2\nfunctions: {f: {command: f}}", "1:10: error", "only version 1"},
	{"version: 1", "1:1: error", `"functions" is missing`},
	{"version: 1\nfunctions:", "2:1: error", "is empty"},
	{"version: 1\nfunctions: [f]", "2:12: error", "takes a mapping"},
	{smallest + "wrokers: {}", "3:1: error", `did you mean "workers"`},
	{smallest + "policy:", "3:8: error", "found nothing"},
	{smallest + `policy: ""`, "3:9: error", "path"},
	{smallest + "distribution: min-memory", "3:15: error", `did you mean "min_memory"`},
	{smallest + "tag_from: []", "3:11: error", "at least one"},
	{smallest + "tag_from: [body, body]", "3:18: error", "twice"},
	{smallest + "unknown_tag: ignore", "3:14: error", "error, default"},
	{smallest + "max_body: 1023", "3:11: error", "1KiB to 1GiB"},
	{smallest + "max_body: 1025MiB", "3:11: error", "1KiB to 1GiB"},
	{smallest + "wait: 10", "3:7: error", "its unit"},
	{smallest + "wait: 301s", "3:7: error", "0s to 5m"},
	{smallest + "queue: -1", "3:8: error", "whole number"},
	{smallest + "queue: 1.000", "3:8: error", "whole number"},
	{smallest + "queue: 010", "3:8: error", "whole number"},
	{smallest + "workers:", "3:1: error", "is empty"},
	{smallest + "workers: {w: plant}", "3:14: error", "takes a mapping"},
	{smallest + "workers: {w: {weight: 0}}", "3:23: error", `worker "w": weight takes a whole number from 1 to 100`},
	{smallest + "workers: {w: {weight: 101}}", "3:23: error", "1 to 100"},
	{smallest + "workers: {w: {slots: 0}}", "3:22: error", "from 1"},
	{smallest + "workers: {w: {zone: ~}}", "3:21: error", "missing value"},
	{smallest + "workers:\n  w:\n    sets: a, b", "5:11: error", "comma"},
	{smallest + "workers: {w: {memory: 512}}", "3:23: warning", "512MiB"},
	{smallest + "controllers: {c: {zone: plant}}\nworkers: {w: {zone: Plant.}}", "4:21: warning", "look alike"},
	{smallest + "workers: {v: {sets: a_b}, w: {sets: ａ-b}}", "3:37: warning", "the other is at f:3:21"},
	{smallest + "controllers: {c: {sets: [a]}}", "3:19: error", `controller "c": unknown key`},
	{smallest + "workers: {w: {direct: true}}", "3:11: error", "must stand for a platform"},
	{smallest + "workers: {w: {platform: {kind: openfass}}}", "3:32: error", `did you mean "openfaas"`},
	{smallest + "workers: {w: {platform: {kind: http}}}", "3:11: error", "either a url"},
	{smallest + "workers: {w: {platform: {kind: http, service: s}}}", "3:11: error", "direct: true"},
	{smallest + "workers: {w: {platform: {credentials: hunter2}}}", "3:39: error", "by file or env"},
	{smallest + `workers: {w: {platform: {path: "{path}/x"}}}`, "3:32: error", "comes last"},
	{smallest + `workers: {w: {platform: {host: "{path}.x"}}}`, "3:32: error", "not a host"},
	{smallest + "workers: {w: {platform: {ca: nope.pem}}}", "3:30: error", "nope.pem"},
	{
		smallest + `workers: {w: {direct: true, slots: 1, platform: {kind: http, url: "http://h"}}}`,
		"3:29: error",
		"needs an invoker",
	},
	{smallest + "gateway: {routes: [{path: /a, function: g}]}", "3:41: error", "no function"},
	{smallest + "gateway: {routes: [{path: /a/../b, function: f}]}", "3:20: error", "not a path prefix"},
	{smallest + "gateway: {routes: [{host: h}]}", "3:20: error", "either a function"},
	{smallest + "gateway: {management: w}", "3:23: error", "worker with a platform"},
	{smallest + "gateway: {keys: }", "3:11: error", "is empty"},
	{smallest + "gateway: {keys: {k: hunter2}}", "3:21: error", "never written here"},
	{smallest + "gateway: {keys: {k: {digest: hunter2}}}", "3:21: error", "not a key's digest"},
	{smallest + "projects: {main: {tags: [a]}}", "3:12: error", "cannot be a team's"},
	{smallest + "projects: {red: {commands: true}}", "3:12: error", "at least one tag"},
	{smallest + "project: red", "2:13: error", "must be pinned"},
	{"version: 1\nproject: red\nfunctions: {}\nwait: 1s", "4:1: error", "belongs to the main project"},
	{withFunction("{command: f, secrets: {a: {value: b}}}"), "3:33: error", `"value"`},
	{withFunction("{command: f, secrets: {a: {}}}"), "3:32: error", "never written here"},
	{withFunction("{url: 'http://a', secrets: {a: {stored: b}}}"), "3:24: error", "command or an image"},
	{smallest + "gateway: {jwt: {issuer: us}}", "3:16: error", "jwks"},
	{smallest + "gateway: {rate_limits: [{rate: 100}]}", "3:32: error", "100/s"},
	{smallest + "services: {db: nowhere}", "3:16: error", "HOST:PORT"},
	{smallest + `services: {my-db: "h:1"}`, "3:12: error", "name in a cost"},
	{smallest + "scheduling: {ordering: fofi}", "3:24: error", "fifo"},
	{withFunction("{command: f, cost: 2*bd}") + "\nservices: {db: \"h:1\"}", "3:27: error", "bd"},
	{withFunction(`{command: f, cost: "1 + n"}`), "3:30: error", `"n"`},
	{withFunction("{command: f, cost: nope.msl}"), "3:25: error", "nope.msl"},
	{withFunction(`{command: f, cost: "(m) => {}", arguments: {n: query}}`), "3:50: error", "no parameter"},
	{withFunction("{command: f, cost: me}") + "\nservices: {me: {function: f}}", "3:25: error", "depends on itself"},
	{withFunction("{command: f, arguments: {n: query}}"), "3:19: error", "needs a"},
	{withFunction("{names: {openwhisk: ../x}}"), "3:26: error", "name on a platform"},
	{withFunction("{command: f, idempotent: yes}"), "3:31: error", "true, false"},
	{"version: 1\nfunctions: {\"*\": {command: f}}", "2:13: error", "what the platforms have"},
	{withFunction("{chain: [g], memory: 1GiB}") + "\n  g: {command: g}", "3:19: error", "chain's steps"},
	{
		withFunction("{chain: ["+strings.Repeat("g, ", 40)+"]}") +
			"\n  g: {chain: [" + strings.Repeat("h, ", 40) + "]}\n  h: {command: h}",
		"3:3: error",
		"more than 1000 calls",
	},
	{withFunction("{command: f, slo: {percentile: 95}}"), "3:24: error", "either a wait or a deadline"},
	{withFunction("{command: f, slo: {wait: 1s, percentile: 0.95}}"), "3:47: error", "from 1 to 99.999"},
	{withFunction(`{url: "http://h", slo: {wait: 1s}}`), "3:24: error", "command or an image"},
	{
		withFunction("{command: f, tenant: biling}") + "\ntenants: {billing: {weight: 2}}",
		"3:27: error",
		`did you mean "billing"`,
	},
	{smallest + "scaling: {deflation: 0.3}", "3:22: error", "write the sign"},
	{withFunction("{timeout: 1s}"), "3:3: error", "how to run it"},
	{withFunction("{comand: f}"), "3:7: error", `did you mean "command"`},
	{withFunction("{command: f, image: fn}"), "3:19: error", "both"},
	{withFunction("{command: []}"), "3:16: error", "no program"},
	{withFunction("{command: python3 f.py}"), "3:16: error", "no shell"},
	{withFunction("{command: [“f”]}"), "3:17: error", "curly"},
	{withFunction("{command: [f\n    g]}"), "3:17: error", "several lines"},
	{withFunction("{url: localhost}"), "3:12: error", "http://HOST"},
	{withFunction("{url: 'ftp://localhost'}"), "3:12: error", "http://HOST"},
	{withFunction("{chain: [g]}"), "3:15: error", "not a function"},
	{withFunction("{chain: [f]}"), "3:15: error", "leads back"},
	{withFunction("{chain: [g]}\n  g: {chain: [[h, f]]}\n  h: {command: h}"), "4:19: error", "leads back"},
	{withFunction("{command: f, env: {PORT: 80}}"), "3:25: error", "PORT"},
	{withFunction("{command: f, env: {A: ~}}"), "3:28: error", "quotes"},
	{withFunction("{command: f, env: [A=1]}"), "3:24: error", "takes a mapping"},
	{withFunction("{command: f, cpu: 500m}"), "3:24: error", "cores"},
	{withFunction("{command: f, timeout: 0s}"), "3:28: error", "1ms to 24h"},
	{withFunction("{image: ''}"), "3:14: error", "not an image"},
	{withFunction("{image: 'oci:'}"), "3:14: error", "path"},
	{withFunction("{image: 'https://example.com/f'}"), "3:14: error", "not an image"},
	{withFunction("{image: fn, contract: lamda}"), "3:28: error", `did you mean "lambda"`},
	{withFunction("{image: fn, code: f.js}"), "3:18: error", "contract: openwhisk"},
	{withFunction("{image: fn, event: raw}"), "3:18: error", "contract: lambda"},
	{withFunction("{image: fn, contract: lambda, concurrency: 2}"), "3:36: error", "one call at a time"},
	{withFunction("{image: fn, contract: lambda, ready: /up}"), "3:36: error", "does not listen"},
	{withFunction("{image: fn, min: 3, max: 2}"), "3:18: error", "above max"},
	{withFunction("{image: fn, memory: 1MiB}"), "3:18: error", "at least 6MiB"},
	{withFunction("{image: fn, cpu: 0.005}"), "3:18: error", "at least 0.01"},
	{withFunction("{image: fn, port: 65536}"), "3:24: error", "65535"},
	{withFunction("{image: fn, ready: up}"), "3:25: error", "starts with /"},
	{withFunction("{image: fn, args: a b}"), "3:24: error", "no shell"},
	{withFunction("{image: fn, secrets: {../a: b}}"), "3:28: error", "name of a secret"},
	{withFunction("{image: fn, secrets: {a: ''}}"), "3:28: error", "path"},
	{withFunction("{command: f, port: 80}"), "3:19: error", "only for an image"},
	{withFunction("{url: 'http://a', secrets: {a: b}}"), "3:24: error", "command or an image"},
	{withFunction("{command: f}\n  F: {command: f}"), "4:3: error", "the other is at f:3:3"},
	{withFunction("{command: f}\n  a/b: {command: f}"), "4:3: error", "function name"},
}

func TestMistakes(t *testing.T) {
	for _, test := range mistakes {
		_, found := decode(test.text)
		got := found.String()
		if len(found) != 1 || !strings.HasPrefix(got, "f:"+test.at) || !strings.Contains(got, test.want) {
			t.Errorf("%s\nwant only f:%s with %q, got\n%s", test.text, test.at, test.want, got)
		}
	}
}

// Whatever the file accepts, the admin API must accept too.
func FuzzConfig(f *testing.F) {
	f.Add(fullest)
	for _, mistake := range mistakes {
		f.Add(mistake.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, found := decode(text)
		if found.HasErrors() {
			return
		}
		checks := []error{c.Settings.Check()}
		for name, function := range c.Functions {
			checks = append(checks, spec.CheckFunctionName(name), function.Check())
		}
		for _, member := range append(c.Workers, c.Controllers...) {
			checks = append(checks, member.Check())
		}
		if err := errors.Join(checks...); err != nil || len(c.Functions) == 0 || len(c.Workers) == 0 {
			t.Fatalf("%+v was accepted: %v", c.Project, err)
		}
	})
}
