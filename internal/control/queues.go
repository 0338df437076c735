package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tappet/internal/control/api"
	"tappet/internal/protocol/link"
	"tappet/internal/protocol/queued"
)

// Queued asks every gateway that has a queue about its asynchronous calls.
func (p *Plane) Queued(ctx context.Context, query queued.Query) (queued.Answer, error) {
	principal, _ := api.PrincipalOf(ctx)
	query.Project = cmp.Or(query.Project, principal.Project)
	if err := api.CheckProject(ctx, query.Project); err != nil {
		return queued.Answer{}, err
	}
	if err := checkQueuedQuery(query); err != nil {
		return queued.Answer{}, api.Invalid(err)
	}
	query.Attempt = rand.Text()
	answers := p.server.Ask(ctx, link.Question{Queued: &query})
	all := queued.Answer{Calls: []queued.Call{}, Silent: answers.Silent}
	for _, answer := range answers.Queued {
		all.Calls = append(all.Calls, answer.Calls...)
		all.Silent = append(all.Silent, answer.Silent...)
		all.Purged += answer.Purged
		all.Refused = cmp.Or(all.Refused, answer.Refused)
		if answer.Result != nil {
			all.Result = answer.Result
		}
	}
	all.Calls = queued.Newest(all.Calls, max(query.Limit, 1))
	switch {
	case query.Action == "":
	case query.Action == queued.Purge:
		if all.Purged > 0 {
			p.LogAction(ctx, "purged asynchronous calls", "calls", all.Purged, "states", query.States)
		}
	case len(all.Calls) == 0 && len(all.Silent) > 0:
		return all, api.NotReady(fmt.Errorf("no gateway that answered has the call; these did not answer: %s",
			strings.Join(all.Silent, ", ")))
	case len(all.Calls) == 0:
		return all, api.Invalid(
			fmt.Errorf("no gateway has the call %s; one that has ended is kept only for a while", query.ID),
		)
	case all.Refused != "":
		return all, api.Invalid(fmt.Errorf("the call %s %s", query.ID, all.Refused))
	case query.Action != queued.Show:
		p.LogAction(ctx, "acted on an asynchronous call", "action", query.Action, "id", query.ID)
	}
	return all, nil
}

func checkQueuedQuery(query queued.Query) error {
	for _, state := range query.States {
		if !slices.Contains(queued.States, state) {
			return fmt.Errorf("a state is one of %q, not %.40q", queued.States, state)
		}
	}
	key, _ := queued.SplitID(query.ID)
	switch {
	case query.Action == queued.Purge:
		if len(query.States) == 0 || slices.ContainsFunc(query.States, func(s queued.State) bool { return !s.IsFinal() }) {
			return errors.New("only calls that have ended can be purged: name their states, such as failed or expired")
		}
	case query.Action != "" && key == "":
		return fmt.Errorf("%.100q is not the id of an asynchronous call", query.ID)
	case query.Action == "" && (query.Limit < 1 || query.Limit > queued.MaxListed):
		return fmt.Errorf("the limit is from 1 to %d calls", queued.MaxListed)
	}
	return nil
}
