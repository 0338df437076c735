package control

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"tappet/internal/control/api"
	"tappet/internal/control/snapshot"
	"tappet/internal/observe/journal"
	"tappet/internal/observe/logs"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/link"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/store"
)

// History lists the releases that are kept, newest first.
func (p *Plane) History(ctx context.Context) ([]store.Entry, error) {
	entries, err := p.options.Store.History(ctx)
	return entries, api.StoreFailed(err)
}

// Release returns one of them.
func (p *Plane) Release(ctx context.Context, version int64) (store.Release, error) {
	release, err := p.options.Store.Get(ctx, version)
	return release, api.StoreFailed(err)
}

// functionIn returns a function of the release that is served, if the request may see it.
func functionIn(ctx context.Context, latest *snapshot.Snapshot, name string) (spec.Function, error) {
	var functions map[string]spec.Function
	if latest.Target != nil {
		functions = latest.Target.Release.Functions
	}
	f, found := functions[name]
	if found {
		return f, api.CheckProject(ctx, f.Owner())
	}
	seen := slices.DeleteFunc(slices.Sorted(maps.Keys(functions)), func(other string) bool {
		return api.CheckProject(ctx, functions[other].Owner()) != nil
	})
	return f, api.Invalid(source.WithSuggestion(fmt.Errorf("no function is named %q", name), name, seen))
}

// Logs returns what a function has printed, on every worker.
func (p *Plane) Logs(ctx context.Context, query logs.Query) (logs.Answer, error) {
	f, err := functionIn(ctx, p.loop.Snapshot(), query.Function)
	if err != nil {
		return logs.Answer{}, err
	}
	if query.Tail < 0 || query.Tail > logs.MaxTail {
		return logs.Answer{}, api.Invalid(fmt.Errorf("the tail is from 0 to %d lines", logs.MaxTail))
	}
	answer := p.server.Ask(ctx, link.Question{Output: &query})
	answer.Lines = slices.DeleteFunc(answer.Lines, func(line logs.Line) bool { return line.Project != f.Project })
	return logs.Answer{Lines: append([]logs.Line{}, answer.Lines...), Silent: answer.Silent}, nil
}

// Calls returns the newest calls that the query asks for.
func (p *Plane) Calls(ctx context.Context, asked admin.CallsQuery) admin.Calls {
	// A call is offered to a worker once in each round. Past maxEvents, older calls may lack some offers.
	const rounds, maxEvents = 3, 20000
	latest := p.loop.Snapshot()
	query := journal.Query{Call: asked.ID, Last: maxEvents, UnderWay: true}
	if principal, _ := api.PrincipalOf(ctx); asked.ID == "" && principal.Project == "" {
		query.Last = min(rounds*asked.Limit, rounds+maxEvents/(1+len(latest.Topology.Workers)))
	}
	answer := p.server.Ask(ctx, link.Question{Journal: &query})
	owns := p.Owns(ctx)
	answer.Events = slices.DeleteFunc(answer.Events, func(e journal.Event) bool { return !owns(e.Function) })
	for i := range answer.Events {
		hideOthersChain(&answer.Events[i], owns)
	}
	calls := journal.Calls(answer.Events)
	if asked.UnderWay {
		calls = slices.DeleteFunc(calls, func(c journal.Call) bool { return !c.IsUnderWay() })
		// Those that have taken longest matter most.
		calls = calls[max(0, len(calls)-asked.Limit):]
	}
	calls = calls[:min(len(calls), asked.Limit)]
	p.absences.explain(calls, answer.Skips, latest)
	return admin.Calls{Calls: calls, Silent: answer.Silent}
}

// hideOthersChain makes a step of another project's chain a call of its own.
func hideOthersChain(e *journal.Event, owns func(function string) bool) {
	if e.Chain != "" && !owns(e.Chain) {
		e.Chain = ""
	}
}

// Traffic sums up the calls of the last seconds.
func (p *Plane) Traffic(ctx context.Context) admin.Traffic {
	answer := p.server.Ask(ctx, link.Question{Journal: &journal.Query{Traffic: true}})
	owns := p.Owns(ctx)
	answer.Rates = slices.DeleteFunc(answer.Rates, func(r journal.Rate) bool { return !owns(r.Like.Function) })
	for i := range answer.Rates {
		hideOthersChain(&answer.Rates[i].Like, owns)
	}
	return admin.Traffic{Traffic: journal.Sum(answer.Rates), Silent: answer.Silent}
}
