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

// functionIn returns a function of the release that is served.
func functionIn(latest *snapshot.Snapshot, name string) (spec.Function, error) {
	var functions map[string]spec.Function
	if latest.Target != nil {
		functions = latest.Target.Release.Functions
	}
	f, found := functions[name]
	if !found {
		return f, withSuggestion(fmt.Errorf("no function is named %q", name),
			source.Suggest(name, slices.Sorted(maps.Keys(functions))))
	}
	return f, nil
}

// Logs returns what a function has printed, on every worker.
func (p *Plane) Logs(ctx context.Context, query logs.Query) (logs.Answer, error) {
	if _, err := functionIn(p.loop.Snapshot(), query.Function); err != nil {
		return logs.Answer{}, api.Invalid(err)
	}
	if query.Tail < 0 || query.Tail > logs.MaxTail {
		return logs.Answer{}, api.Invalid(fmt.Errorf("the tail is from 0 to %d lines", logs.MaxTail))
	}
	answer := p.server.Ask(ctx, link.Question{Output: &query})
	return logs.Answer{Lines: append([]logs.Line{}, answer.Lines...), Silent: answer.Silent}, nil
}

// Calls returns the call with an id or, for the empty one, the newest calls.
func (p *Plane) Calls(ctx context.Context, id string, limit int) admin.Calls {
	// A call is offered to a worker once in each round. Past maxEvents, older calls may lack some offers.
	const rounds, maxEvents = 3, 20000
	query := journal.Query{Call: id, Last: maxEvents}
	if id == "" {
		query.Last = min(rounds*limit, rounds+maxEvents/(1+len(p.loop.Snapshot().Topology.Workers)))
	}
	answer := p.server.Ask(ctx, link.Question{Journal: &query})
	return admin.Calls{Calls: journal.Calls(answer.Events, limit), Silent: answer.Silent}
}

// Traffic sums up the calls of the last seconds.
func (p *Plane) Traffic(ctx context.Context) admin.Traffic {
	answer := p.server.Ask(ctx, link.Question{Journal: &journal.Query{Traffic: true}})
	return admin.Traffic{Traffic: journal.Sum(answer.Rates), Silent: answer.Silent}
}
