package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/policy"
)

// fixed is a control plane on which nothing changes.
type fixed struct{ moment }

func (f fixed) Status() admin.Status { return f.status }
func (f fixed) InPlace() (*store.Release, *policy.Script, policy.Topology) {
	return f.release, f.script, f.topology
}

func (f fixed) Release(context.Context, int64) (store.Release, error) { return *f.release, nil }

func (f fixed) KeepsDeadInPlans() bool { return f.keepsDeadInPlans }

func momentOf(t *testing.T, text string, topology policy.Topology) moment {
	script, diagnostics := policy.Parse(policy.File{Name: "policy.yaml", Text: text})
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	return moment{
		release: &store.Release{Content: spec.Content{Settings: spec.DefaultSettings()}}, script: script, topology: topology,
	}
}

func twoZones(t *testing.T) moment {
	return momentOf(t, `
- near:
    - controller: A
      workers: [{set: edge, strategy: random}]
  followup: default
- default:
    - controller: B
      topology_tolerance: none
      workers: [cloud]
`, policy.Topology{
		Controllers: []policy.Controller{{Label: "A", Zone: "a"}, {Label: "B", Zone: "b"}},
		Workers: []policy.Worker{
			{Label: "e1", Zone: "a", Sets: []string{"edge"}}, {Label: "e2", Zone: "a", Sets: []string{"edge"}},
			{Label: "e3", Zone: "b", Sets: []string{"edge"}, Distribution: policy.Isolated}, {Label: "cloud", Zone: "b"},
		},
	})
}

func brief(targets []target) string {
	var words []string
	for _, t := range targets {
		words = append(words, t.Worker+"@"+strings.Join(t.Controllers, "|"))
	}
	return strings.Join(words, " ")
}

func TestOrder(t *testing.T) {
	o := twoZones(t).order("near", "")
	got := ""
	for _, c := range o.Choices {
		got += fmt.Sprintf("%s followup=%t; ", brief(c.Targets), c.Followup)
	}
	if want := "e1@A e2@A followup=false; cloud@B followup=true; "; got != want || brief(o.Standby) != "e3@B" {
		t.Errorf("got %q with %q on standby, want %q with e3", got, brief(o.Standby), want)
	}
}

func TestAChoiceNamesTheControllersThatItFallsBackOn(t *testing.T) {
	topology := policy.Topology{
		Controllers: []policy.Controller{{Label: "A", Zone: "a"}, {Label: "B", Zone: "b"}},
		Workers:     []policy.Worker{{Label: "w", Zone: "a"}},
	}
	for tolerance, want := range map[string]string{"all": "B", "none": ""} {
		script := fmt.Sprintf("- t: [{controller: A, topology_tolerance: %s, workers: [w]}]\n  followup: fail", tolerance)
		targets := momentOf(t, script, topology).order("t", "").Choices[0].Targets
		if brief(targets) != "w@A" || strings.Join(targets[0].Fallbacks, " ") != want {
			t.Errorf("with a tolerance of %s, got %+v", tolerance, targets)
		}
	}
}

func TestLeastLoadedWorkersAreOneChoice(t *testing.T) {
	topology := policy.Topology{Workers: []policy.Worker{{Label: "a"}, {Label: "b"}}}
	choices := momentOf(t, "- t: [{workers: [a, b], strategy: least_loaded}]", topology).order("t", "").Choices
	if len(choices) != 1 || len(choices[0].Targets) != 2 {
		t.Errorf("got %+v", choices)
	}
}

func TestALongListEndsInOneChoice(t *testing.T) {
	var topology policy.Topology
	for i := range maxChoices + 7 {
		topology.Workers = append(topology.Workers, policy.Worker{Label: fmt.Sprint("w", i), Sets: []string{"all"}})
	}
	choices := momentOf(t, "- default:\n    - workers: [{set: all, strategy: best_first}]\n", topology).order("default",
		"").Choices
	if last := choices[len(choices)-1]; len(choices) != maxChoices+1 || !last.Rest || len(last.Targets) != 7 {
		t.Errorf("got %d choices, the last %+v", len(choices), last)
	}
}

func TestWhatIf(t *testing.T) {
	edge, all := []string{"e1", "e2"}, []string{"e1", "e2", "cloud"}
	for _, c := range []struct {
		suppose supposition
		workers []admin.Member
		noWait  bool
		want    string
	}{
		{want: "runs e1@A e2@A"},
		{suppose: supposition{FullWorkers: []string{"e1"}}, want: "runs e2@A"},
		{suppose: supposition{DownWorkers: edge}, want: "runs cloud@B"},
		{suppose: supposition{DownControllers: []string{"A"}}, want: "runs e3@B"},
		{suppose: supposition{FullWorkers: all}, want: "waits e1@A e2@A"},
		{suppose: supposition{FullWorkers: all}, noWait: true, want: "fails "},
		{suppose: supposition{DownWorkers: edge, DownControllers: []string{"B"}}, want: "fails "},
		{workers: []admin.Member{{Label: "e1"}}, want: "runs e2@A"},
		{suppose: supposition{DownWorkers: all[1:]}, workers: []admin.Member{{Label: "e1"}}, want: "fails "},
		{
			suppose: supposition{DownWorkers: all[1:]}, workers: []admin.Member{{Label: "e1", Connected: true}}, want: "runs e1@A",
		},
	} {
		m := twoZones(t)
		m.status.Workers = c.workers
		if c.noWait {
			m.release.Settings.Wait = 0
		}
		c.suppose.Tags = []string{"near", "gone"}
		answers, err := m.suppose(c.suppose)
		if err != nil || len(answers) != 1 {
			t.Fatal(answers, err)
		}
		if got := answers[0].Then.Verdict + " " + brief(answers[0].Then.Targets); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

// A dead controller's stand-ins are all the others. Once it has been dropped, the one nearest the workers comes first.
func TestWhatIfNamesTheControllersThatWouldCarryCalls(t *testing.T) {
	m := momentOf(t, "- t: [{controller: A, workers: [w]}]", policy.Topology{
		Controllers: []policy.Controller{{Label: "A", Zone: "a"}, {Label: "B", Zone: "b"}, {Label: "C", Zone: "c"}},
		Workers:     []policy.Worker{{Label: "w", Zone: "b"}},
	})
	for keepsDead, want := range map[bool]string{false: "w@B", true: "w@B|C"} {
		m.keepsDeadInPlans = keepsDead
		if got := brief(m.world(supposition{DownControllers: []string{"A"}}).outcome("t").Targets); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCallsComeInByAGatewayThatIsLeft(t *testing.T) {
	m := twoZones(t)
	m.status.Gateways = []admin.Member{{Label: "ga", Zone: "a", Healthy: true}, {Label: "gb", Zone: "b", Healthy: true}}
	var memo verdictMemo
	for _, c := range []struct{ down, entry, verdict string }{{"", "a", "runs"}, {"ga", "b", "runs"}, {"ga gb", "a", "fails"}} {
		got := memo.of(m, supposition{Zone: "a", DownGateways: strings.Fields(c.down)})
		if got.Entry != c.entry || got.Tags["near"] != c.verdict {
			t.Errorf("without %q: %+v", c.down, got)
		}
	}
}

func TestOnlyThePagesFilesNeedNoToken(t *testing.T) {
	m := twoZones(t)
	m.release.Functions = map[string]spec.Function{
		"hello": {
			Runtime: spec.Runtime{Command: []string{"./hello"}},
			Process: spec.Process{Env: map[string]string{"KEY": "private"}},
		},
	}
	tooMany, _ := json.Marshal(supposition{Tags: make([]string, maxSupposedTags+1)})
	for _, c := range []struct {
		plane              fixed
		method, path, body string
		status             int
		has                string
	}{
		{fixed{m}, "GET", "/", "", 200, "<title>"},
		{fixed{m}, "GET", "/dashboard/js/main.js", "", 200, "import"},
		{fixed{m}, "GET", "/dashboard/js/", "", 404, ""},
		{fixed{m}, "GET", "/v1/status", "", 418, ""},
		{fixed{m}, "GET", "/v1/dashboard/release", "", 200, "hello"},
		{fixed{m}, "GET", "/v1/dashboard/version?version=2&against=1", "", 200, "no change"},
		{fixed{m}, "GET", "/v1/dashboard/version?version=x", "", 400, "whole number"},
		{fixed{}, "GET", "/v1/dashboard/release", "", 200, `"tags":["default"]`},
		{fixed{m}, "POST", "/v1/dashboard/what-if", `{"down": []}`, 400, "unknown field"},
		{fixed{m}, "POST", "/v1/dashboard/what-if", string(tooMany), 400, "at most 100 tags"},
	} {
		adminAPI := http.NewServeMux()
		adminAPI.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(418) })
		for _, route := range Routes(c.plane) {
			adminAPI.Handle(route.Pattern, route.Handler)
		}
		request, reply := httptest.NewRequest(c.method, c.path, strings.NewReader(c.body)), httptest.NewRecorder()
		Around(adminAPI).ServeHTTP(reply, request)
		if body := reply.Body.String(); reply.Code != c.status || !strings.Contains(body, c.has) ||
			strings.Contains(body, "private") {
			t.Errorf("%s %s: %d %.200s", c.method, c.path, reply.Code, body)
		}
		if c.path == "/" && !strings.HasPrefix(reply.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Error("the page has no content security policy")
		}
	}
}
