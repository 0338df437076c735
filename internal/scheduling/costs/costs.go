// Package costs works out what a call costs on a worker. Pickers and invokers both use it, and so agree.
package costs

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"tappet/internal/spec"
	"tappet/policy"
)

// MaxBody is the largest body from which arguments are read.
const MaxBody = 64 << 10

// Model holds the solved costs of a release's functions. It never changes.
type Model struct {
	functions map[string]spec.Function
	services  map[string]spec.Service
	costs     map[string]*policy.Cost
	// solved caches costs by all of their inputs, since solving can be slow.
	solved map[string]*policy.Cost
}

// Names returns what a function's cost may refer to.
func Names(f spec.Function, services map[string]spec.Service) policy.CostNames {
	return policy.CostNames{Services: slices.Sorted(maps.Keys(services)), Params: slices.Sorted(maps.Keys(f.Arguments))}
}

// New reuses what it can of previous, which may be nil. If there is an error, the costs that it concerns are unknown.
func New(functions map[string]spec.Function, services map[string]spec.Service, previous *Model) (*Model, error) {
	m := &Model{functions, services, map[string]*policy.Cost{}, map[string]*policy.Cost{}}
	var problems []error
	for name, f := range functions {
		if f.Cost == "" {
			continue
		}
		names := Names(f, services)
		key := fmt.Sprint(names, f.Cost)
		if m.solved[key] == nil && previous != nil {
			m.solved[key] = previous.solved[key]
		}
		if m.solved[key] == nil {
			cost, diagnostics := policy.ParseCost(policy.File{Name: "the cost of " + name, Text: f.Cost}, names)
			m.solved[key] = cost
			if cost == nil {
				problems = append(problems, errors.New(diagnostics.String()))
				continue
			}
		}
		m.costs[name] = m.solved[key]
	}
	if circular := m.circular(); circular != "" {
		clear(m.costs)
		problems = append(problems, fmt.Errorf("the cost of %q depends on itself", circular))
	}
	return m, errors.Join(problems...)
}

// circular returns a function whose cost depends on itself, or "".
func (m *Model) circular() string {
	entered, left := map[string]bool{}, map[string]bool{}
	var visit func(function string) bool
	visit = func(function string) bool {
		if entered[function] || m.costs[function] == nil {
			return entered[function] && !left[function]
		}
		entered[function] = true
		left[function] = !slices.ContainsFunc(m.costs[function].Services(), func(service string) bool {
			return visit(m.services[service].Function)
		})
		return !left[function]
	}
	for _, name := range slices.Sorted(maps.Keys(m.costs)) {
		if visit(name) {
			return name
		}
	}
	return ""
}

// Solved returns a function's cost, or nil.
func (m *Model) Solved(function string) *policy.Cost { return m.costs[function] }

// Measured returns the services whose latencies the costs of these functions need.
func (m *Model) Measured(functions map[string]spec.Function) map[string]spec.Service {
	measured := map[string]spec.Service{}
	seen := map[string]bool{}
	var visit func(function string)
	visit = func(function string) {
		if seen[function] || m.costs[function] == nil {
			return
		}
		seen[function] = true
		for _, name := range m.costs[function].Services() {
			if service := m.services[name]; m.costs[service.Function] == nil {
				measured[name] = service
			} else {
				visit(service.Function)
			}
		}
	}
	for name := range functions {
		visit(name)
	}
	return measured
}

// ReadsBody reports whether a function has an argument there.
func (m *Model) ReadsBody(function string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m.functions[function].Arguments)),
		func(a spec.Argument) bool { return a.From == spec.TagFromBody })
}

// Call is the parts of a call that may hold arguments. Body is nil if it is larger than MaxBody.
type Call struct {
	Query  string
	Header func(name string) []string
	Body   []byte
}

// Arguments are those that are known.
type Arguments map[string]float64

// Arguments reads a call's. One that is given twice is unknown, since the function may take either.
func (m *Model) Arguments(function string, call Call) Arguments {
	arguments := Arguments{}
	query, _ := url.ParseQuery(call.Query)
	for name, argument := range m.functions[function].Arguments {
		var texts []string
		switch argument.From {
		case spec.TagFromQuery:
			texts = query[argument.Key]
		case spec.TagFromHeader:
			texts = call.Header(argument.Key)
		case spec.TagFromBody:
			texts = []string{field(call.Body, argument.Key)}
		}
		if len(texts) == 1 {
			if n, err := strconv.ParseFloat(strings.TrimSpace(texts[0]), 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
				arguments[name] = n
			}
		}
	}
	return arguments
}

func field(body json.RawMessage, path string) string {
	for key := range strings.SplitSeq(path, ".") {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(body, &fields)
		body = fields[key]
	}
	return string(body)
}

// Cost is what a call costs on a worker with these latencies. A function with no cost has an unknown one.
// A service that is a function with a cost of its own takes that long, with its arguments unknown.
func (m *Model) Cost(function string, arguments Arguments, latencies spec.Latencies) (ms float64, known bool) {
	return (&evaluation{Model: m, latencies: latencies}).cost(function, arguments)
}

type evaluation struct {
	*Model
	latencies spec.Latencies
	// inner caches the costs of functions that are services. NaN is unknown.
	inner map[string]float64
}

func (e *evaluation) cost(function string, arguments Arguments) (float64, bool) {
	if e.costs[function] == nil {
		return 0, false
	}
	return e.costs[function].Eval(func(name string) (float64, bool) {
		n, known := arguments[name]
		return n, known
	}, e.latency)
}

func (e *evaluation) latency(service string) (float64, bool) {
	function := e.services[service].Function
	if e.costs[function] == nil {
		return e.latencies.Of(service)
	}
	if _, done := e.inner[function]; !done {
		ms, known := e.cost(function, nil)
		if !known {
			ms = math.NaN()
		}
		if e.inner == nil {
			e.inner = map[string]float64{}
		}
		e.inner[function] = ms
	}
	return e.inner[function], !math.IsNaN(e.inner[function])
}
