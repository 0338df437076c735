package model

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"tappet/internal/spec"
)

// Each worker and timeout takes a cluster with a health check of its own, so both are limited.
const (
	mostShortcutWorkers  = 8
	mostShortcutTimeouts = 4
)

// Shortcut lets a gateway call a direct worker at once, without the listener that an offer to one goes through.
// It is only ever a call's first attempt. If nothing ran, the call then takes its walk from the beginning.
type Shortcut struct {
	// Offer is the worker's, and Upstream ends a call at one timeout.
	Offer    url.Values
	Upstream string
}

// Start has the direct workers of which one is always first in a route.
type Start struct {
	// ByFunction gives each function its own first worker. Otherwise that is drawn for each call.
	ByFunction bool
	Workers    []FirstWorker
}

// FirstWorker has the name of a Shortcut for each timeout.
type FirstWorker struct {
	Endpoint
	Shortcuts map[time.Duration]string
}

// TakesShortcuts reports whether a platform's reply to the function can go to the caller as it is,
// and whether its calls take their tags' plain routes.
func TakesShortcuts(f spec.Function, preference Preference) bool {
	return f.OnPlatforms && !f.Idempotent && !f.Streams() && f.Prefix != spec.PrefixRewrite && preference == Preference{}
}

func (c compiler) addShortcuts(functions map[string]spec.Function, settings spec.Settings) {
	if len(c.direct) == 0 {
		return
	}
	timeouts := commonTimeouts(functions, settings)
	c.Gateway.Starts, c.Gateway.Shortcuts = map[string]Start{}, map[string]Shortcut{}
	for tag, route := range c.Gateway.Routes {
		start := c.startOf(route)
		if len(start.Workers) == 0 || len(timeouts) == 0 {
			continue
		}
		// Its name follows the walks, so that its shortcuts are retired with them.
		route.Start = contentName("", "start", fmt.Sprint(route.Choices, route.Sticky))
		c.Gateway.Routes[tag] = route
		if _, known := c.Gateway.Starts[route.Start]; known {
			continue
		}
		for i, worker := range start.Workers {
			start.Workers[i].Shortcuts = map[time.Duration]string{}
			for _, timeout := range timeouts {
				start.Workers[i].Shortcuts[timeout] = c.Gateway.addShortcut(route.Start, worker.Endpoint, timeout)
			}
		}
		c.Gateway.Starts[route.Start] = start
	}
}

// commonTimeouts returns those that most functions have. The wildcard stands for many, so its own comes first.
func commonTimeouts(functions map[string]spec.Function, settings spec.Settings) []time.Duration {
	counts, preferences := map[time.Duration]int{}, Preferences(functions, settings)
	for name, f := range functions {
		if f.Timeout <= 0 || !TakesShortcuts(f, preferences[name]) {
			continue
		}
		counts[f.Timeout]++
		if name == spec.AnyFunction {
			counts[f.Timeout] += len(functions)
		}
	}
	timeouts := slices.SortedFunc(maps.Keys(counts), func(a, b time.Duration) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	return timeouts[:min(len(timeouts), mostShortcutTimeouts)]
}

// startOf has no workers unless a script can choose the first as Envoy would. That rules out a choice by load,
// and one among orders and then within a set.
func (c compiler) startOf(route Route) Start {
	start := Start{ByFunction: route.Sticky}
	for _, choice := range route.Choices {
		leg := c.Gateway.Legs[c.Gateway.Walks[choice.Walk][0]]
		if len(leg.Endpoints) == 0 || len(leg.Endpoints) > 1 && (len(route.Choices) > 1 || leg.Pick == ByLoad) {
			return Start{}
		}
		start.ByFunction = start.ByFunction && len(route.Choices) > 1 || leg.Pick == ByFunction
		for _, e := range leg.Endpoints {
			if !e.Direct || !allowsShortcuts(c.direct[e.Label].Platform) {
				return Start{}
			}
			e.Weight *= choice.Weight
			if i := slices.IndexFunc(start.Workers, func(w FirstWorker) bool { return w.Label == e.Label }); i >= 0 {
				start.Workers[i].Weight += e.Weight
			} else {
				start.Workers = append(start.Workers, FirstWorker{Endpoint: e})
			}
		}
	}
	if len(start.Workers) > mostShortcutWorkers {
		return Start{}
	}
	return start
}

// allowsShortcuts is false for the instances of a service, whose health only the legs know,
// and for a header that Envoy's format language cannot name.
func allowsShortcuts(platform *spec.Platform) bool {
	return platform.Service == "" && !strings.Contains(platform.Credentials.Header, "%")
}

func (p *Proxy) addShortcut(start string, worker Endpoint, timeout time.Duration) string {
	// We have encoded it.
	offer, _ := url.ParseQuery(worker.Offer)
	upstream := p.Upstreams[p.Walks[offer.Get("walk")][0]]
	upstream.Timeout = timeout
	shortcut := Shortcut{Offer: offer, Upstream: p.AddUpstream(worker.Label, upstream)}
	name := contentName(ShortcutPrefix, readable(worker.Label), start+shortcut.Upstream+worker.Offer)
	p.Shortcuts[name] = shortcut
	return name
}
