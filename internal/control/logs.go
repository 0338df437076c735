package control

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"tappet/internal/observe/journal"
	"tappet/internal/observe/logs"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/link"
	"tappet/internal/source"
)

// Logs returns what a function has printed, on every worker.
func (p *Plane) Logs(ctx context.Context, query logs.Query) (logs.Answer, error) {
	var names []string
	p.mu.Lock()
	if p.release != nil {
		names = slices.Sorted(maps.Keys(p.release.Functions))
	}
	p.mu.Unlock()
	if !slices.Contains(names, query.Function) {
		return logs.Answer{}, admin.Invalid(withSuggestion(fmt.Errorf("no function is named %q", query.Function),
			source.Suggest(query.Function, names)))
	}
	if query.Tail < 0 || query.Tail > logs.MaxTail {
		return logs.Answer{}, admin.Invalid(fmt.Errorf("the tail is from 0 to %d lines", logs.MaxTail))
	}
	answer := p.askAll(ctx, link.Question{Output: &query})
	return logs.Answer{Lines: append([]logs.Line{}, answer.Lines...), Silent: answer.Silent}, nil
}

// Calls returns the call with an id or, for the empty one, the newest calls.
func (p *Plane) Calls(ctx context.Context, id string, limit int) admin.Calls {
	// A call is offered to a worker once in each round. Past maxEvents, older calls may lack some offers.
	const rounds, maxEvents = 3, 20000
	query := journal.Query{Call: id, Last: maxEvents}
	if id == "" {
		p.mu.Lock()
		query.Last = min(rounds*limit, rounds+maxEvents/(1+len(p.topology.Workers)))
		p.mu.Unlock()
	}
	answer := p.askAll(ctx, link.Question{Journal: &query})
	return admin.Calls{Calls: journal.Calls(answer.Events, limit), Silent: answer.Silent}
}

// Traffic sums up the calls of the last seconds.
func (p *Plane) Traffic(ctx context.Context) admin.Traffic {
	answer := p.askAll(ctx, link.Question{Journal: &journal.Query{Traffic: true}})
	return admin.Traffic{Traffic: journal.Sum(answer.Rates), Silent: answer.Silent}
}
