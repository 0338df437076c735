package syntax

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tappet/internal/source"
)

func parseText(text string) (*Script, source.Diagnostics) {
	return Parse([]source.File{{Name: "f", Text: text}})
}

func mustMean(t *testing.T, text string) *Script {
	t.Helper()
	script, found := parseText(text)
	if len(found) > 0 {
		t.Fatalf("%s\nin\n%s", found, text)
	}
	return meaning(script)
}

// spellings maps a script in the canonical form to others that mean the same.
var spellings = map[string][]string{
	`- a:
    - workers:
        - wrk: w
  strategy: random
  followup: fail
`: {
		"a: {blocks: [{workers: [w]}], strategy: random, followup: fail}",
		"a:\n  - workers: [w]\nstrategy: random\nfollowup: fail",
		"- a:\n  - workers: [w]\n  - strategy: random\n  - followup: fail",
		"- a:\n    - workers: [w]\n    strategy: random\n    followup: fail",
		"a:\n  - workers: [w]\n  strategy: random\n  followup: fail",
		"a:\n  blocks:\n    - workers: [w]\n    strategy: random\n  followup: fail",
		"- a:\n  - Workers:\n    - wrk : w\n  STRATEGY: Random\n  followup: FAIL",
		"\uFEFF- a:\r\n    - workers: w\r\n    strategy: random\r\n    followup: 'fail'\r\n",
		`[{"a": [{"workers": [{"wrk": "w"}]}], "strategy": "random", "followup": "fail"}]`,
	},
	`- a:
    - workers:
        - set:
`: {
		`- a: [{workers: "*"}]`,
		"- a:\n  - workers: *",
		"- a:\n  - workers:\n    - *",
		`- a: [{workers: [{set: "*"}]}]`,
		`- a: [{workers: [{label: "*"}]}]`,
	},
	`- a:
    - workers:
        - set:
      strategy: random
`: {"a:\n  blocks:\n    - strategy: random"},
	`- a:
    - workers:
        - wrk: "007"
        - set: edge
          strategy: platform
        - wrk: "no"
      strategy: best_first
`: {
		`a: [{workers: [007, {label: "*edge", strategy: next-coprime}, {wrk: no}], strategy: best-first}]`,
		"a:\n- workers:\n  - 007\n  - set: edge\n      strategy: platform\n  - no\n  strategy: best_first",
	},
	`- a:
    - controller: c
      topology_tolerance: same
      workers:
        - wrk: v
    - controller: c
      topology_tolerance: same
      workers:
        - wrk: w
`: {
		"a:\n- controller: c\n  topology_tolerance: same\n- workers: [v]\n- workers: [w]",
		"a:\n- &b {controller: c, topology-tolerance: Same, workers: [v]}\n- {<<: *b, workers: [w]}",
	},
	`- a:
    - workers:
        - wrk: w
      invalidate: capacity_used 50%
`: {
		"a: [{workers: [w], invalidate: capacity_used 50}]",
		"a: [{workers: [w], invalidate: {capacity_used: 50%}}]",
		"a: [{workers: [w], invalidate: [overload, {Capacity_Used: 50}]}]",
	},
	`- a:
    - workers:
        - wrk: w
      invalidate:
        max_concurrent_invocations: 3
        max_latency: 2.5
      affinity: [b, "!heavy"]
`: {
		"a: [{workers: [w], invalidate: [max_latency: 2.5ms, max_concurrent_invocations: 3], affinity: [b, !heavy]}]",
		"a:\n- workers: [w]\n  invalidate:\n  - max_latency 2.5\n  - max_concurrent_invocations 3\n  affinity:\n  - b\n  - !heavy",
	},
	`- a:
    - workers:
        - wrk: w

- b:
    - workers:
        - wrk: w
`: {
		"a: &same [{workers: [w]}]\nb: *same",
		"---\n- a: [{workers: [w]}]\n---\nb: [{workers: [w]}]\n...\n",
	},
}

func TestSpellings(t *testing.T) {
	for canonical, others := range spellings {
		for _, text := range append(others, canonical) {
			if diff := cmp.Diff(mustMean(t, canonical), mustMean(t, text)); diff != "" {
				t.Errorf("%s\nmeans something else (-want +got):\n%s", text, diff)
			}
			if got, found := Format(source.File{Text: text}); got != canonical {
				t.Errorf("%s\nis formatted as\n%s%s", text, got, found)
			}
		}
	}
}

func TestModel(t *testing.T) {
	got := mustMean(t, `
- a:
    - controller: c
      topology_tolerance: none
      workers:
        - set: edge
          strategy: random
          invalidate: max_concurrent_invocations 2
        - wrk: spare
          invalidate: capacity_used 50%
      strategy: platform
      invalidate: max_concurrent_invocations 100
      affinity: ["!b"]
    - controller: "*"
      workers: [w]
  strategy: min_latency
`)
	want := &Script{Tags: []*Tag{{Name: "a", Strategy: MinLatency, FollowsDefault: true, Blocks: []Block{
		{Controller: "c", Tolerance: TolerateNone, Strategy: Platform, Items: []Item{
			{IsSet: true, Label: "edge", Strategy: Random, Rule: Rule{MaxConcurrent: 2, Affinity: []string{"!b"}}},
			{Label: "spare", Rule: Rule{CapacityUsed: 50, MaxConcurrent: 100, Affinity: []string{"!b"}}},
		}},
		{Tolerance: TolerateAll, Strategy: Platform, Items: []Item{{Label: "w"}}},
	}}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// The paper prints a tag's options at the dashes of its blocks, which is not valid YAML.
func TestPaperLayout(t *testing.T) {
	for name, test := range map[string]struct{ printed, means string }{
		"lists of workers": {`
- default:
    - workers:
        - set:
      strategy: platform
      invalidate: overload
- ledger:
    - workers:
        - wrk: vault1
        - wrk: vault2
      strategy: random
      invalidate: capacity_used 70%
    - workers:
        - wrk : annex1
        - wrk : annex2
      strategy: best_first
      invalidate: max_concurrent_invocations 40
    followup: fail
`, `
default: [{workers: "*", strategy: platform}]
ledger:
  followup: fail
  blocks:
    - {workers: [vault1, vault2], strategy: random, invalidate: {capacity_used: 70}}
    - {workers: [annex1, annex2], strategy: best_first, invalidate: {max_concurrent_invocations: 40}}
`},
		"sets and controllers": {`
- alarm:
    - controller: Dock1
      workers:
        - set: quay
      strategy: random
    followup: fail
- forecast:
    - controller: Hq
      workers:
        - set: rented
      topology_tolerance: same
    followup: default
- default:
    - controller: Dock1
      workers: &both
        - set: office
          strategy: random
        - set: rented
          strategy: random
      strategy: best_first
    - controller: Dock2
      workers: *both
      strategy: best_first
    strategy: random
`, `
alarm: {followup: fail, blocks: [{controller: Dock1, workers: [{set: quay, strategy: random}], strategy: random}]}
forecast: [{controller: Hq, topology_tolerance: same, workers: [set: rented]}]
default:
  strategy: random
  blocks:
    - {controller: Dock1, workers: [{set: office, strategy: random}, {set: rented, strategy: random}]}
    - {controller: Dock2, workers: [{set: office, strategy: random}, {set: rented, strategy: random}]}
`},
		"blank sets and a rule on one worker": {`
- Sensors:
   - controller: Barn
     workers:
     - set:
     topology_tolerance: none
   followup: fail
- Archive:
   - workers:
     - wrk: N_2
       invalidate: capacity_used 30%
     - wrk: N_1
     strategy: best-first
`, `
Sensors: {followup: fail, blocks: [{controller: Barn, topology_tolerance: none}]}
Archive: [{workers: [{wrk: N_2, invalidate: {capacity_used: 30}}, N_1], strategy: best_first}]
`},
	} {
		if diff := cmp.Diff(mustMean(t, test.means), mustMean(t, test.printed)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestFilesMakeOneScript(t *testing.T) {
	a, b := source.File{Name: "a", Text: "x: [{workers: w}]"}, source.File{Name: "b", Text: "y: [{workers: w}]"}
	script, found := Parse([]source.File{a, {Name: "notes", Text: "# later"}, b})
	if len(found) > 0 || len(script.Tags) != 2 {
		t.Errorf("got %d tags, and %s", len(script.Tags), found)
	}
	half := source.File{Name: "half", Text: strings.Repeat("#", source.MaxSize/2)}
	for want, files := range map[string][]source.File{
		"c:1:1: error: the tag \"x\" is given twice\n  it is first given at a:1:1": {a, {Name: "c", Text: a.Text}},
		"c:1:1: error: the file is empty":                                          {a, {Name: "c"}},
		"half: error: the script is larger than 8 MiB":                             {a, half, half},
	} {
		if _, found := Parse(files); !strings.HasPrefix(found.String(), want) {
			t.Errorf("got %q, want %q", found, want)
		}
	}
}

// inBlock puts lines in a block whose workers are on line 2, so that they start at line 3, column 5.
func inBlock(lines ...string) string {
	return "- a:\n  - workers: [w]\n    " + strings.Join(lines, "\n    ")
}

// asItems puts lines under "workers", from line 3, column 5.
func asItems(lines ...string) string {
	return "- a:\n  - workers:\n    " + strings.Join(lines, "\n    ")
}

var mistakes = []struct{ text, at, want string }{
	{"", "1:1: error", "empty"},
	{"# soon", "1:1: error", "no tags"},
	{"hello", "1:1: error", "expected tags"},
	{"- a", "1:3: error", "expected a tag"},
	{"- a:", "1:3: error", "no blocks"},
	{"- a: []\n  followup: fail", "1:3: error", "no blocks"},
	{"- a: [{workers: w}]\n- a: [{workers: w}]", "2:3: error", "first given at f:1:3"},
	{"- a: [{workers: w}]\n  b: [{workers: w}]", "2:3: error", `start each tag with "- "`},
	{"a: [{workers: w}]\nb: [{workers: w}]\nfollowup: fail", "3:1: error", "belongs to no one tag"},
	{"- a: [{workers: w}]\n  followup: retry", "2:13: error", "default, fail"},
	{"- a: [{workers: w}]\n  folowup: fail", "2:3: error", `did you mean "followup"`},
	{"- a:\n  - workers: w\n  - followup: fail\n  followup: fail", "4:3: error", "given twice"},
	{"- a:\n  - invalidate: overload", "2:5: error", `no "workers"`},
	{"- a:\n  - wrokers: [w]", "2:5: error", `did you mean "workers"`},
	{"- a:\n  - workers: # as above", "2:5: error", "is empty"},
	{"- a:\n  - controller: c\n  - controller: d\n  - workers: w", "3:5: error", "two controllers"},
	{"- a:\n  - controller: c\n  - {controller: d, workers: w}", "3:18: error", "differs"},
	{inBlock("followup: fail"), "3:5: error", "belongs to a tag"},
	{inBlock("strategy: fastest"), "3:15: error", "best_first, random, platform, min_latency"},
	{inBlock("strategy: “random”"), "3:15: error", "curly"},
	{"- a: [{workers: w}]\n  strategy: least_loaded", "2:13: error", "not a tag's blocks"},
	{"- a:\n  - workers: [w, set: s]\n    strategy: least_loaded", "3:15: error", "lists a set among other items"},
	{"- a:\n  - workers: [w, v, w]\n    strategy: least_loaded", "2:21: error", "first given at f:2:15"},
	{inBlock("strategy: least_load"), "3:15: error", `did you mean "least_loaded"`},
	{inBlock("strategy:"), "3:14: error", "takes one word"},
	{inBlock("strategy: random", "Strategy: platform"), "4:5: error", "given twice"},
	{inBlock("topology_tolerance: same"), "3:25: error", "needs a controller"},
	{inBlock(`controller: "*"`, "topology_tolerance: none"), "4:25: error", "needs a controller"},
	{inBlock("controller:"), "3:16: error", "name of a controller"},
	{inBlock("invalidate: capacity_used 0%"), "3:17: error", "above 0"},
	{inBlock("invalidate: capacity_used 100.1%"), "3:17: error", "at most 100"},
	{inBlock("invalidate: capacity_used NaN"), "3:17: error", "percentage"},
	{inBlock("invalidate: capacity_used"), "3:17: error", "found nothing"},
	{inBlock("invalidate: max_concurrent_invocations 0"), "3:17: error", "from 1"},
	{inBlock("invalidate: max_concurrent_invocations 1.5"), "3:17: error", "whole"},
	{inBlock("invalidate: max_concurrent_invocations 1.000"), "3:17: error", "whole"},
	{inBlock("invalidate: [max_concurrent_invocations 1,000]"), "3:47: error", "unknown condition"},
	{inBlock("invalidate: max_latency 2s"), "3:17: error", "milliseconds"},
	{inBlock("invalidate: overload 5"), "3:17: error", "takes no value"},
	{inBlock("invalidate: overlaod"), "3:17: error", `did you mean "overload"`},
	{inBlock("invalidate: [capacity_used 5, capacity_used 6]"), "3:35: error", "given twice"},
	{inBlock("affinity: [b, !b]"), "3:19: error", "both requires and forbids"},
	{inBlock("affinity: b, c"), "3:15: error", "several tags"},
	{asItems("- wrk:"), "3:11: error", "names one worker"},
	{asItems("- wrk:w"), "3:7: error", "looks like a key"},
	{asItems("- v, w"), "3:7: error", "comma"},
	{asItems("- wrk: v", "  set: s"), "4:7: error", "both"},
	{asItems("- wrk: v", "  strategy: random"), "4:7: error", "cannot have a strategy"},
	{asItems("- set: s", "- strategy: random"), "4:7: error", "names no worker"},
	{asItems("- set: #edge"), "3:11: error", "leaves the set blank"},
	{asItems(`- set: ""`), "3:12: error", "is empty"},
	{asItems("- label: edge"), "3:14: error", `"*name"`},
	{
		asItems("- set: s", " strategy: random"),
		"4:6: error",
		"two readings\n  if it is the block's, start it in column 5, under \"workers\"\n  if it is the item's",
	},
	{"- a:\n    - workers: v\n    strategy: random\n    - workers: w", "3:5: error", "two readings"},
	{"a:\n  blocks:\n  - workers: w\n  - strategy: random", "4:5: error", "two readings"},
	{"a:\n  blocks:\n  - controller: c\n  - workers: w", "3:5: error", "two readings"},
	{"- a:\n    - workers: w\n    followup: nope", "3:15: error", "unknown followup"},
	{
		"a:\n" + strings.Repeat("- workers: w\n", maxBlocks+1), fmt.Sprintf("%d:3: error",
			maxBlocks+2), "more than 256 blocks",
	},
	{"- default: [{workers: w}]\n  followup: default", "2:13: warning", "cannot follow itself"},
	{"- Default: [{workers: w}]", "1:3: warning", "case-sensitive"},
	{inBlock("invalidate: capacity_used 0.5"), "3:17: warning", "not a fraction"},
	{asItems("- set: null"), "3:12: warning", "every worker"},
}

func TestMistakes(t *testing.T) {
	for _, test := range mistakes {
		_, found := parseText(test.text)
		got := found.String()
		if len(found) != 1 || !strings.HasPrefix(got, "f:"+test.at) || !strings.Contains(got, test.want) {
			t.Errorf("%s\nwant only f:%s with %q, got\n%s", test.text, test.at, test.want, got)
		}
	}
}

func TestThresholdsAtTheirBounds(t *testing.T) {
	script := mustMean(t, inBlock("invalidate: [capacity_used 100%, max_concurrent_invocations 1, max_latency .5]"))
	diff := cmp.Diff(Rule{CapacityUsed: 100, MaxConcurrent: 1, MaxLatency: 0.5}, script.Tags[0].Blocks[0].Items[0].Rule)
	if diff != "" {
		t.Error(diff)
	}
}
