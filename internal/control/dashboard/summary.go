package dashboard

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/policy"
)

// summary is a release without the functions' commands and environments, which a browser has no use for.
type summary struct {
	Version    int64      `json:"version"`
	Applied    time.Time  `json:"applied,omitzero"`
	Tags       []string   `json:"tags"`
	Functions  []function `json:"functions"`
	Triggers   []trigger  `json:"triggers"`
	Invariants []string   `json:"invariants"`
	// Projects are the teams'.
	Projects map[string]spec.Grant `json:"projects,omitempty"`
	Script   []policy.File         `json:"script,omitempty"`
}

type function struct {
	Name    string    `json:"name"`
	Kind    string    `json:"kind"`
	Tag     string    `json:"tag,omitempty"`
	SLO     *spec.SLO `json:"slo,omitempty"`
	Project string    `json:"project"`
	// A chain has Steps, and any other function a Revision.
	Revision string     `json:"revision,omitempty"`
	Steps    [][]string `json:"steps,omitempty"`
}

type trigger struct {
	Name     string `json:"name"`
	Function string `json:"function"`
	Zone     string `json:"zone"`
	Project  string `json:"project"`
	// Source is the schedule, the topic or the subject.
	Source string `json:"source"`
}

func (m moment) summary() summary { return summarise(m.release, m.script) }

func summarise(r *store.Release, script *policy.Script) summary {
	s := summary{
		Version: r.Version, Applied: r.Time, Tags: script.Tags(), Projects: r.Settings.Projects, Script: r.Script,
		Functions: []function{}, Triggers: []trigger{}, Invariants: []string{},
	}
	for _, name := range slices.Sorted(maps.Keys(r.Functions)) {
		f := r.Functions[name]
		listed := function{Name: name, Kind: kindOf(f), Tag: f.Tag, SLO: f.SLO, Project: f.Owner(), Steps: f.Chain}
		if f.Chain == nil {
			listed.Revision = f.Revision()
		}
		s.Functions = append(s.Functions, listed)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Triggers)) {
		t := r.Triggers[name]
		broker := cmp.Or(t.MQTT, t.NATS, &spec.Broker{})
		s.Triggers = append(s.Triggers, trigger{name, t.Function, t.Zone, t.Owner(), cmp.Or(t.Schedule, broker.Filter)})
	}
	for _, invariant := range r.Invariants {
		s.Invariants = append(s.Invariants, invariant.Name)
	}
	return s
}

func kindOf(f spec.Function) string {
	switch {
	case f.Command != nil:
		return "command"
	case f.URL != "":
		return "url"
	case f.Image != "":
		return "image"
	case f.Chain != nil:
		return "chain"
	}
	return "platform"
}
