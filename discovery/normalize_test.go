package discovery

import (
	"slices"
	"strings"
	"testing"

	"tappet/internal/spec"
)

func candidate(role Role, label, address string, edits ...func(*Candidate)) Candidate {
	c := Candidate{Member: Member{Profile: Profile{Label: label}, Address: address}, Role: role}
	for _, edit := range edits {
		edit(&c)
	}
	return c
}

func worker(label, address string, edits ...func(*Candidate)) Candidate {
	return candidate(RoleWorker, label, address, edits...)
}

// describe writes the workers, and then the controllers after a bar.
func describe(topology Topology) string {
	var words []string
	for _, m := range topology.Workers {
		words = append(words, m.Label+"@"+m.Address)
	}
	for _, m := range topology.Controllers {
		words = append(words, "|"+m.Label+"@"+m.Address)
	}
	return strings.Join(words, " ")
}

func wantTopology(t *testing.T, got Topology, members string, problems []string) {
	t.Helper()
	if describe(got) != members || !slices.EqualFunc(got.Problems, problems, strings.Contains) {
		t.Errorf("got %q with %q\nwant %q with %q", describe(got), got.Problems, members, problems)
	}
}

const one, two = "10.0.0.1:1", "10.0.0.2:1"

func TestNormalize(t *testing.T) {
	const url = "http://faas.test"
	direct := func(c *Candidate) { c.Platform = &Platform{Kind: spec.OpenFaaS, URL: url, Direct: true} }
	draining := func(c *Candidate) { c.Draining = true }
	leftover := func(c *Candidate) { c.Leftover = true }
	for _, test := range []struct {
		name     string
		found    []Candidate
		want     string
		problems []string
	}{
		{name: "nothing"},
		{name: "sorted by label", found: []Candidate{worker("b", one), worker("a", two)}, want: "a@" + two + " b@" + one},
		{
			name:  "the first has a label",
			found: []Candidate{worker("a", two), worker("a", one, func(c *Candidate) { c.Origin = "pod 7" })},
			want:  "a@" + two, problems: []string{`(pod 7) is left out: worker "a" at 10.0.0.2:1 has the same label`},
		},
		{
			name:  "two roles may share a label",
			found: []Candidate{worker("a", one), candidate(RoleController, "a", two)},
			want:  "a@" + one + " |a@" + two,
		},
		{
			name:  "two roles may not share an address",
			found: []Candidate{candidate(RoleController, "c", one), worker("a", one)},
			want:  "|c@" + one, problems: []string{"has the same address"},
		},
		{name: "a leftover loses silently", found: []Candidate{worker("a", one), worker("a", two, leftover)}, want: "a@" + one},
		{
			name:  "a loser does not take its address",
			found: []Candidate{worker("a", one), worker("a", two, leftover), worker("b", two)},
			want:  "a@" + one + " b@" + two,
		},
		{
			name:  "an invalid member does not take its label",
			found: []Candidate{worker("a", "pod:1"), worker("a", one)},
			want:  "a@" + one, problems: []string{"not an IP address and port"},
		},
		{name: "port 0", found: []Candidate{worker("a", "10.0.0.1:0")}, problems: []string{"not an IP address and port"}},
		{name: "no label", found: []Candidate{worker("", one)}, problems: []string{"label"}},
		{
			name:  "a bad profile",
			found: []Candidate{worker("a", one, func(c *Candidate) { c.Weight = -1 })}, problems: []string{"weight"},
		},
		{
			name:  "a control plane",
			found: []Candidate{candidate(RoleControl, "c", one)}, problems: []string{"only workers and controllers"},
		},
		{
			name:  "direct workers may share a platform",
			found: []Candidate{worker("a", url, direct), worker("b", url, direct)},
			want:  "a@" + url + " b@" + url,
		},
		{
			name: "only a draining member may lack an address",
			found: []Candidate{
				candidate(RoleController, "c", "", draining),
				candidate(RoleController, "d", "", draining),
				candidate(RoleController, "e", ""),
			},
			want: "|c@ |d@", problems: []string{`controller "e"`},
		},
	} {
		t.Run(test.name, func(t *testing.T) { wantTopology(t, Normalize(test.found), test.want, test.problems) })
	}
}

func TestNormalized(t *testing.T) {
	down := func(label, address string) Member { return worker(label, address).Member }
	up := func(label, address string) Member {
		return Member{Profile: Profile{Label: label}, Address: address, Healthy: true}
	}
	for _, test := range []struct {
		name     string
		found    Topology
		want     string
		problems []string
	}{
		{
			name:  "healthy before unhealthy",
			found: Topology{Workers: []Member{down("a", one), up("a", two)}},
			want:  "a@" + two, problems: []string{"same label"},
		},
		{
			name:  "health counts across roles",
			found: Topology{Workers: []Member{down("a", one)}, Controllers: []Member{up("c", one)}},
			want:  "|c@" + one, problems: []string{"same address"},
		},
		{
			name:  "otherwise the source's order",
			found: Topology{Workers: []Member{up("b", one), up("a", one)}},
			want:  "b@" + one, problems: []string{"same address"},
		},
		{
			name:     "the source's problems and staleness stay",
			found:    Topology{Workers: []Member{up("a", "pod:1")}, Problems: []string{"an older problem"}, Stale: true},
			problems: []string{"an older problem", "not an IP address"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			before := describe(test.found)
			got := test.found.Normalized()
			wantTopology(t, got, test.want, test.problems)
			wantTopology(t, got.Normalized(), test.want, test.problems)
			if got.Stale != test.found.Stale || describe(test.found) != before {
				t.Errorf("stale is %t, and the original is now %q", got.Stale, describe(test.found))
			}
		})
	}
}
