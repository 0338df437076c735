package spec

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"tappet/internal/source"
)

// MaxChainCalls bounds the calls that one chain makes, its nested chains' included.
const MaxChainCalls = 1000

// CheckChains returns a function whose chain cannot be run, and says why.
func CheckChains(functions map[string]Function) (culprit string, err error) {
	const entered = -1
	sizes := map[string]int{}
	var size func(name string) int
	size = func(name string) int {
		f, defined := functions[name]
		_, anyDefined := functions[AnyFunction]
		switch {
		case err != nil:
		case !defined && !anyDefined:
			err = fmt.Errorf("its chain names %q, which is not a function", name)
		case len(f.Chain) == 0:
			return 1
		case sizes[name] == entered:
			err = fmt.Errorf("the step %q leads back to itself", name)
		case sizes[name] == 0:
			sizes[name] = entered
			total := 0
			for _, step := range slices.Concat(f.Chain...) {
				total += size(step)
			}
			sizes[name] = total
			if total > MaxChainCalls && err == nil {
				err = fmt.Errorf("its chain makes more than %d calls", MaxChainCalls)
			}
		}
		return sizes[name]
	}
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		size(name)
		if err != nil {
			return name, err
		}
	}
	return "", nil
}

// Steps returns the functions that some chain names.
func Steps(functions map[string]Function) map[string]bool {
	steps := map[string]bool{}
	for _, f := range functions {
		for _, name := range slices.Concat(f.Chain...) {
			steps[name] = true
		}
	}
	return steps
}

// HashChainPins changes with any chain's pin. It is empty if no chain has one.
func HashChainPins(functions map[string]Function) string {
	var pins []string
	for name, f := range functions {
		if len(f.Chain) > 0 && f.Tag != "" {
			pins = append(pins, name+"="+f.Tag)
		}
	}
	if len(pins) == 0 {
		return ""
	}
	slices.Sort(pins)
	return fmt.Sprintf("%.10x", sha256.Sum256(fmt.Appendf(nil, "%q", pins)))
}

var chainType = source.Type[[][]string]{
	Doc:    "a list",
	Schema: source.NameSchema.OrList().OrList(),
	Check:  func(_ string, chain [][]string) error { return checkChain(chain) },
}

func checkChain(chain [][]string) error {
	for _, step := range chain {
		if len(step) == 0 {
			return errors.New("chain has an empty step")
		}
		for _, name := range step {
			if err := CheckFunctionName(name); err != nil {
				return err
			}
		}
	}
	return nil
}
