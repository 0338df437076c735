package control

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"tappet/internal/control/api"
	"tappet/internal/observe/journal"
	"tappet/internal/observe/logs"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/link"
	"tappet/internal/source"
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

// Logs returns what a function has printed, on every worker.
func (p *Plane) Logs(ctx context.Context, query logs.Query) (logs.Answer, error) {
	var names []string
	if target := p.loop.Snapshot().Target; target != nil {
		names = slices.Sorted(maps.Keys(target.Release.Functions))
	}
	if !slices.Contains(names, query.Function) {
		return logs.Answer{}, api.Invalid(withSuggestion(fmt.Errorf("no function is named %q", query.Function),
			source.Suggest(query.Function, names)))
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
