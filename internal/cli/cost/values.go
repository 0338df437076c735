package cost

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"tappet/internal/cli/command"
	"tappet/internal/source"
)

// values holds what a repeated NAME=VALUE flag gave.
type values map[string]float64

func readValues(flag string, pairs []string, parse func(string) (float64, error)) (values, error) {
	read := values{}
	for _, pair := range pairs {
		name, text, ok := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		if !ok || name == "" {
			return nil, command.Usagef("%s takes NAME=VALUE, not %q", flag, pair)
		}
		if _, repeated := read[name]; repeated {
			return nil, command.Usagef("%s gives %q twice", flag, name)
		}
		value, err := parse(strings.ToLower(strings.TrimSpace(text)))
		if err != nil {
			return nil, command.Usagef("%s %q: %w", flag, pair, err)
		}
		read[name] = value
	}
	return read, nil
}

func parseArgument(text string) (float64, error) {
	switch text {
	case "true":
		return 1, nil
	case "false":
		return 0, nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, errors.New("an argument is a finite number, true or false")
	}
	return value, nil
}

func parseLatency(text string) (float64, error) {
	ms, err := strconv.ParseFloat(strings.TrimSuffix(text, "ms"), 64)
	if err != nil || math.IsNaN(ms) || ms < 0 {
		return 0, errors.New("a latency is a number of milliseconds, from 0, or inf")
	}
	return ms, nil
}

func (v values) names() []string { return slices.Sorted(maps.Keys(v)) }

// check refuses a name that is not among the known ones, which are of the given kind.
func (v values) check(flag, kind string, known []string) error {
	for _, name := range v.names() {
		switch {
		case slices.Contains(known, name):
		case len(known) == 0:
			return command.Usagef("%s: unknown %s %q; the cost has none", flag, kind, name)
		default:
			return command.Usagef("%s: unknown %s %q; %s", flag, kind, name, source.SuggestOrList(name, known))
		}
	}
	return nil
}

// lookup returns a function for Cost.Eval, which notes the names that it was asked for and lacks.
func (v values) lookup(missing *[]string) func(string) (float64, bool) {
	return func(name string) (float64, bool) {
		value, ok := v[name]
		if !ok {
			*missing = append(*missing, name)
		}
		return value, ok
	}
}
