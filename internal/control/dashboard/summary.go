package dashboard

import (
	"maps"
	"slices"

	"tappet/internal/spec"
	"tappet/policy"
)

// summary is the release without the functions' commands and environments, which a browser has no use for.
type summary struct {
	Version   int64         `json:"version"`
	Tags      []string      `json:"tags"`
	Functions []function    `json:"functions"`
	Script    []policy.File `json:"script,omitempty"`
}

type function struct {
	Name string    `json:"name"`
	Kind string    `json:"kind"`
	Tag  string    `json:"tag,omitempty"`
	SLO  *spec.SLO `json:"slo,omitempty"`
}

func (m moment) summary() summary {
	s := summary{m.release.Version, m.script.Tags(), []function{}, m.release.Script}
	for _, name := range slices.Sorted(maps.Keys(m.release.Functions)) {
		f := m.release.Functions[name]
		s.Functions = append(s.Functions, function{name, kindOf(f), f.Tag, f.SLO})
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
