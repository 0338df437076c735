package release

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"tappet/internal/scheduling/costs"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/policy"
)

func (p *Preparer) check(content spec.Content) (*checked, error) {
	last := p.last.Load()
	if last != nil && reflect.DeepEqual(last.content, content) {
		return last, nil
	}
	var earlier *policy.Script
	if last != nil {
		earlier = last.script
	}
	script, diagnostics := earlier.Reparse(content.Script...)
	if diagnostics.HasErrors() {
		return nil, errors.New(diagnostics.String())
	}
	if err := content.Settings.Check(); err != nil {
		return nil, err
	}
	next := &checked{content: content, script: script}
	next.namedWorkers = sync.OnceValue(func() map[string]bool { return namedWorkers(script) })
	problems := append(checkScript(script, content), content.CheckProjects())
	problems = append(problems, checkTriggers(script, content)...)
	for name, f := range content.Functions {
		if err := spec.CheckStreams(name, f, content.Settings.TagFrom); err != nil {
			return nil, err
		}
	}
	if last != nil && reflect.DeepEqual(last.content.Functions, content.Functions) &&
		reflect.DeepEqual(last.content.Settings.Services, content.Settings.Services) {
		next.functions = last.functions
	} else {
		next.functions = summarize(content.Functions)
		problems = append(problems, checkFunctions(content)...)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	p.last.Store(next)
	return next, nil
}

func checkScript(script *policy.Script, content spec.Content) (problems []error) {
	// Each error is about a worker, and without any the check would only warn of every set.
	var diagnostics source.Diagnostics
	if len(content.Settings.Direct) > 0 {
		direct := topologies.ForScript(topologies.Listed(content.Settings.Direct, nil), content.Settings)
		diagnostics = script.Check(&direct)
	}
	for _, found := range diagnostics {
		if found.Severity == source.Error {
			problems = append(problems, errors.New(source.Diagnostics{found}.String()))
		}
	}
	var mispinned []string
	for name, f := range content.Functions {
		if f.Tag != "" && !script.HasTag(f.Tag) {
			mispinned = append(mispinned, name)
		}
	}
	for _, name := range slices.Sorted(slices.Values(mispinned)) {
		problems = append(problems,
			fmt.Errorf("function %q: it is pinned to the tag %q, which the script lacks", name, content.Functions[name].Tag))
	}
	return problems
}

// checkFunctions may return nil errors.
func checkFunctions(content spec.Content) (problems []error) {
	folded := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(content.Functions)) {
		if err := content.Functions[name].CheckAs(name); err != nil {
			problems = append(problems, fmt.Errorf("function %q: %w", name, err))
		}
		if slices.Contains(content.Functions[name].Manifests(), "") {
			problems = append(problems, fmt.Errorf("function %q: its source has not been packed", name))
		}
		if other, taken := folded[strings.ToLower(name)]; taken {
			problems = append(problems, fmt.Errorf("the functions %q and %q differ only in letter case", other, name))
		}
		folded[strings.ToLower(name)] = name
	}
	if name, err := spec.CheckChains(content.Functions); err != nil {
		problems = append(problems, fmt.Errorf("function %q: %w", name, err))
	}
	if name, err := spec.CheckFollowUps(content.Functions); err != nil {
		problems = append(problems, fmt.Errorf("function %q: %w", name, err))
	}
	_, err := costs.New(content.Functions, content.Settings.Services, nil)
	return append(problems, err)
}
