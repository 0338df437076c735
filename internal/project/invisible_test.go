package project

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/runenames"

	"tappet/internal/source"
	"tappet/policy"
)

const secret = "hunter2hunter2hunter2"

// pasteable has a value of every kind, in each of YAML's styles.
var pasteable = tree{
	"tappet.yaml": `# A comment.
version: 1
max_body: 16MiB
services: {db: "db.internal:5432"}
controllers: {ctl: {zone: plant}}
workers:
  a: &edge {zone: plant, sets: [edge], slots: 8}
  b:
    <<: *edge # Another.
  faas:
    platform: {kind: openfaas, url: 'http://127.0.0.1:1', credentials: {file: faas.auth}}
gateway:
  keys: {billing: {file: billing.key, tags: [t]}}
functions:
  f:
    command:
      - ./f
      - --port=80
    env:
      TEXT: |
        one # two
    timeout: 1m30s
    cpu: 0.5
    cost: 2*db + 1
  g: {image: "example.com/g:1.2", cost: g.msl, arguments: {n: query}, secrets: {db: db.secret}}
`,
	"policy.yaml": `---
- t:
    - controller: ctl
      workers:
        - set: edge
      invalidate: capacity_used 50% # Why.
    - workers: [faas]
  followup: fail
- default: [workers: '*']
`,
	"tests.yaml": `version: 1
cases:
  - {name: goes on, tag: t, down: [a, b], runs_on: faas}
invariants:
  - name: stays
    tag: t
    only_in: {zones: [plant]}
`,
	"g.msl":       "// tag: t\n(n) => { // Each.\n  for (i in range(0, n)) { call db(i) }\n}\n",
	"billing.key": secret + "\n",
	"faas.auth":   "admin:" + secret + "\n",
	"db.secret":   secret,
}

var pasted = []rune("\u00a0\u00ad\u034f\u061c\u115f\u1680\u180e\u2003\u2009\u200b\u200c\u200d\u200e\u200f\u2028\u2029" +
	"\u202a\u202e\u202f\u2060\u2063\u2066\u2800\u3000\u3164\ufe0e\ufe0f\ufeff\uffa0\ufffc\U000e0020\U000e0100" +
	"\x01\b\v\f\x1b\x7f\u0085\u009f")

// meaning loads the project in the working directory, and returns what it says, without its positions and raw texts.
func meaning(t *testing.T) (string, source.Diagnostics) {
	p, found := Load(".")
	if p == nil {
		return "", found
	}
	script, _ := policy.Format(p.ScriptFiles[0])
	script = regexp.MustCompile(` *#.*`).ReplaceAllString(script, "")
	g := p.Functions["g"]
	cost, _ := policy.ParseCost(source.File{Text: g.Cost}, policy.CostNames{Open: true})
	g.Cost = cost.String()
	p.Functions["g"] = g
	text, err := json.Marshal([]any{
		p.Settings, p.Workers, p.Controllers, p.Functions, p.Tests.Cases, p.Tests.Invariants, script,
	})
	if err != nil {
		t.Fatal(err)
	}
	return string(text), found
}

func names(d source.Diagnostic, at source.Pos, r rune) bool {
	return d.Pos == at && strings.Contains(d.Message, fmt.Sprintf("%U", r)) &&
		(unicode.IsControl(r) || strings.Contains(d.Message, runenames.Name(r)))
}

func TestAnInvisibleCharacterIsNamedOrChangesNothing(t *testing.T) {
	const perPosition = 2
	pasteable.enter(t)
	want, found := meaning(t)
	if len(found) > 0 {
		t.Fatal(found)
	}
	write := func(name, text string) {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range slices.Sorted(maps.Keys(pasteable)) {
		text := pasteable[name]
		// Only workers read these, so a change to them never shows in the project.
		unread := name == "faas.auth" || name == "db.secret"
		for i := range len(text) + 1 {
			before := text[:i]
			at := source.Pos{File: name, Line: 1 + strings.Count(before, "\n"), Column: i - strings.LastIndex(before, "\n")}
			for _, pick := range random.Perm(len(pasted))[:perPosition] {
				r := pasted[pick]
				write(name, before+string(r)+text[i:])
				got, found := meaning(t)
				named := slices.ContainsFunc(found, func(d source.Diagnostic) bool { return names(d, at, r) })
				harmless := got == want && (!unread || i == 0 && r == '\ufeff')
				if !named && !harmless {
					t.Errorf("%U at %s is not named:\n%s", r, at, found)
				}
				if strings.Contains(found.String(), "hunter") {
					t.Errorf("%U at %s shows the secret:\n%s", r, at, found)
				}
			}
		}
		write(name, text)
	}
}

func TestAValueThatMayBeMeantStillLoads(t *testing.T) {
	tree{"tappet.yaml": "version: 1\nfunctions:\n  f: {command: [./f], env: {A: 10\u00a0km}, cost: 1\u00a0+ 2}\n"}.enter(t)
	p, found := Load(".")
	if p == nil || len(found) != 1 || p.Functions["f"].Env["A"] != "10\u00a0km" {
		t.Errorf("want the value as written and one warning, got %+v\n%s", p, found)
	}
}

func TestAnInlineCostNamesTheCharacterOnce(t *testing.T) {
	_, found := decode("version: 1\nfunctions:\n  f:\n    command: [./f]\n    cost: |\n      1 +\n      \u200b2\n")
	if text := found.String(); strings.Count(text, "U+200B") != 1 || !strings.Contains(text, "f:7:7: warning") {
		t.Error(found)
	}
}

func TestInvisibleCharactersInVariables(t *testing.T) {
	t.Setenv("PASTED", secret+"\u200b")
	const platform = `{kind: openfaas, url: "http://127.0.0.1:1", credentials: {env: PASTED}}`
	tree{
		"key/tappet.yaml":    smallest + "gateway: {keys: {k: {env: PASTED}}}",
		"worker/tappet.yaml": smallest + "workers: {w: {platform: " + platform + "}}",
		"platform.yaml":      platform,
	}.enter(t)
	_, ofKey := Load("key")
	_, ofWorker := Load("worker")
	_, ofPlatform, err := LoadPlatform("platform.yaml", ".")
	if err != nil {
		t.Fatal(err)
	}
	for _, found := range []source.Diagnostics{ofKey, ofWorker, ofPlatform} {
		const want = "$PASTED:1:22: warning: found the invisible character U+200B (ZERO WIDTH SPACE)"
		if text := found.String(); !strings.Contains(text, want) || strings.Contains(text, "hunter") {
			t.Errorf("want %q and no secret, got\n%s", want, text)
		}
	}
}
