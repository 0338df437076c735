package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"tappet/internal/scheduling/schedule"
	"tappet/internal/source"
)

// Settings apply to every call.
type Settings struct {
	// Distribution is shared, isolated, min_memory or default.
	Distribution string `json:"distribution"`
	// TagFrom is searched in order, and the first source that names a tag decides.
	TagFrom []TagSource `json:"tag_from"`
	// UnknownTagIsDefault sends a call whose tag the script lacks to the default tag, instead of refusing it.
	UnknownTagIsDefault bool `json:"unknown_tag_is_default,omitempty"`
	// MaxBody is the largest request body.
	MaxBody int64 `json:"max_body"`
	// Wait is how long a call may wait for room, on all workers together. Zero means not at all.
	Wait time.Duration `json:"wait"`
	// Queue is how many calls may wait on one worker.
	Queue int `json:"queue"`
	// PassOver has no effect. It is kept for the files and programs that set it.
	PassOver   bool               `json:"pass_over,omitempty"`
	Services   map[string]Service `json:"services,omitempty"`
	Scheduling schedule.Settings  `json:"scheduling"`
	Scaling    Scaling            `json:"scaling,omitzero"`
	// Direct lists the workers that have no invoker to announce them.
	Direct  []Profile `json:"direct,omitempty"`
	Gateway Gateway   `json:"gateway,omitzero"`
	// Projects has the teams' projects, by name.
	Projects map[string]Grant `json:"projects,omitempty" feature:"projects"`
}

// WaitRange bounds Settings.Wait.
var WaitRange = source.DurationRange(0, 5*time.Minute)

// SettingsKeys are the keys at the top of tappet.yaml whose values are stored as they are written. Package project
// declares the others, and works out Direct and Gateway from them.
var SettingsKeys = source.Keys[Settings]{
	source.Key[Settings, string]{
		Name:    "distribution",
		Field:   func(s *Settings) *string { return &s.Distribution },
		Takes:   distributionType,
		Default: "shared",
		Filled:  true,
		Doc:     "[How controllers share a worker](language.md#controllers-and-zones).",
	},
	source.Key[Settings, []TagSource]{
		Name:    "tag_from",
		Field:   func(s *Settings) *[]TagSource { return &s.TagFrom },
		Takes:   tagFromType,
		Default: []TagSource{TagFromHeader},
		Filled:  true,
		Doc: "Where to look for a call's tag, in order: the header `x-tapp-tag`, the query's `?tag=`, or the " +
			"body's JSON field `tag`, unless that is a list, an object or null.",
	},
	source.Key[Settings, bool]{
		Name:  "unknown_tag",
		Field: func(s *Settings) *bool { return &s.UnknownTagIsDefault },
		Takes: source.Either("error", "default"),
		Doc: "`error` answers 400 to a tag that the script lacks. `default` places the call by the default " +
			"tag.",
	},
	source.Key[Settings, int64]{
		Name:    "max_body",
		Field:   func(s *Settings) *int64 { return &s.MaxBody },
		Takes:   sizeType(source.Range[int64]{Min: 1 << 10, Max: 1 << 30, Text: "a size from 1KiB to 1GiB"}),
		Default: 16 << 20,
		Filled:  true,
		Doc:     "The largest request body.",
	},
	source.Key[Settings, time.Duration]{
		Name:    "wait",
		Field:   func(s *Settings) *time.Duration { return &s.Wait },
		Takes:   source.Duration(WaitRange),
		Default: 10 * time.Second,
		Filled:  true,
		Doc:     "How long a call may wait for room, in all. With `0`, it does not wait.",
	},
	source.Key[Settings, int]{
		Name:    "queue",
		Field:   func(s *Settings) *int { return &s.Queue },
		Takes:   source.Whole(CountRange),
		Default: 1000,
		Filled:  true,
		Doc:     "How many calls may [wait](waiting.md) in a gateway, for each worker that their tag permits.",
	},
	source.Key[Settings, bool]{
		Name:  "pass_over",
		Field: func(s *Settings) *bool { return &s.PassOver },
		Takes: source.Boolean(),
		Doc:   "Has no effect. The waiting room finds [full sets](../design/architecture.md#full-sets) by itself.",
	},
	source.Key[Settings, map[string]Service]{
		Name:  "services",
		Field: func(s *Settings) *map[string]Service { return &s.Services },
		Takes: servicesType,
		Doc:   "[What functions call](placement.md), by name: an address, a URL or `{function: NAME}`.",
	},
	source.Key[Settings, schedule.Settings]{
		Name:    "scheduling",
		Field:   func(s *Settings) *schedule.Settings { return &s.Scheduling },
		Takes:   schedulingType,
		Default: schedule.Default(),
		Filled:  true,
		Unset:   "each key's",
		Doc:     "[Queueing, eviction and warm placement](chains.md#scheduling).",
	},
	source.Key[Settings, Scaling]{
		Name:  "scaling",
		Field: func(s *Settings) *Scaling { return &s.Scaling },
		Takes: source.Block(ScalingKeys, "scaling: {reclaim: terminate}"),
		Unset: "each key's",
		Doc: "[How a full worker is shared](scaling.md), with [these " +
			"keys](configuration.md#scaling-and-tenants).",
	},
	source.Key[Settings, map[string]float64]{
		Name:  "tenants",
		Field: func(s *Settings) *map[string]float64 { return &s.Scaling.Tenants },
		Takes: tenantsType,
		Doc:   "[Tenants](configuration.md#scaling-and-tenants), by name.",
	},
	source.Key[Settings, map[string]Grant]{
		Name:  "projects",
		Field: func(s *Settings) *map[string]Grant { return &s.Projects },
		Takes: projectsType,
		Doc:   "[Teams' projects](projects.md#projects), by name, each with what it may do.",
	},
}

// DefaultSettings returns the values of settings that are left out.
func DefaultSettings() Settings { return SettingsKeys.Defaults() }

// Check returns the first thing that is wrong with the settings. Their defaults must be filled in.
func (s Settings) Check() error {
	found := []error{s.Gateway.Check(), SettingsKeys.Check(&s)}
	for _, w := range s.Direct {
		found = append(found, w.Check())
		if !w.Direct() || w.Platform.Service != "" && (len(w.Sets) == 0 || w.Sets[0] != w.Label) {
			found = append(found, fmt.Errorf("the direct worker %.100q is malformed", w.Label))
		}
	}
	return cmp.Or(found...)
}

// Distributions returns the values that a distribution may take.
func Distributions() []string { return []string{"shared", "isolated", "min_memory", "default"} }

var distributionType = source.OneOf(Distributions()...).CheckedBy(checkDistribution)

func checkDistribution(_, name string) error {
	if !slices.Contains(Distributions(), name) {
		return fmt.Errorf("distribution takes one of %s, found %q", strings.Join(Distributions(), ", "), name)
	}
	return nil
}

// MayWait reports whether these settings let any call wait for room.
func MayWait(wait time.Duration, queue int) bool { return wait > 0 && queue > 0 }
