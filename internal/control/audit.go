package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"tappet/internal/control/api"
	"tappet/internal/control/snapshot"
	"tappet/internal/observe/audit"
	"tappet/internal/protocol/link"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/util/backoff"
)

// LogAction records what an admin request did, and as whom. What a control plane does by itself is left out.
func (p *Plane) LogAction(ctx context.Context, what string, details ...any) {
	principal, known := api.PrincipalOf(ctx)
	if !known {
		return
	}
	p.options.Log.Info(what, append(details, "principal", principal.String())...)
	if p.actions == nil {
		return
	}
	action := audit.Action{
		Time: time.Now().UTC(), Plane: p.options.Profile.Label, Who: principal.String(), What: what,
		Details: map[string]string{},
	}
	for pair := range slices.Chunk(details, 2) {
		if value := fmt.Sprintf("%.500s", fmt.Sprint(pair[1])); value != "" {
			action.Details[fmt.Sprint(pair[0])] = value
		}
	}
	// The action has taken effect, and a full disk must not keep anybody from revoking a token.
	if err := p.actions.Append(action); err != nil {
		p.options.Log.Error("cannot add to the log of actions", "what", what, "error", err)
		p.loop.post(func(s *state) { s.unlogged++ })
	}
}

// unloggedProblem stays until a restart, since the log stays incomplete.
func (s *state) unloggedProblem() string {
	if s.unlogged == 0 {
		return ""
	}
	return fmt.Sprintf("%d admin actions could not be written to the log of actions, and are only in the process's log",
		s.unlogged)
}

// Actions merges the logs of all control planes.
func (p *Plane) Actions(ctx context.Context, since time.Time) audit.ActionLog {
	logs := p.server.Ask(ctx, link.Question{ActionsSince: &since}).ActionLogs
	all := audit.ActionLog{Actions: []audit.Action{}, Missing: []string{}}
	answered := map[string]bool{}
	for _, log := range logs {
		answered[log.Plane] = true
		all.Actions = append(all.Actions, log.Actions...)
		for _, missing := range log.Missing {
			all.Missing = append(all.Missing, fmt.Sprintf("at the control plane %s: %s", log.Plane, missing))
		}
	}
	slices.SortStableFunc(all.Actions, func(a, b audit.Action) int { return a.Time.Compare(b.Time) })
	peers := p.ownRoll().Peers
	for _, label := range slices.Sorted(maps.Keys(peers)) {
		if !answered[label] && peers[label].Last.After(since) {
			all.Missing = append(all.Missing, fmt.Sprintf("the control plane %s gave no log", label))
		}
	}
	return all
}

func (p *Plane) answerOwn(question link.Question) (answer link.Answer) {
	if question.Audit != nil {
		answer.Rolls = []audit.Roll{p.ownRoll()}
	}
	if question.ActionsSince != nil && p.actions != nil {
		log := p.actions.Since(*question.ActionsSince)
		log.Plane = p.options.Profile.Label
		answer.ActionLogs = []audit.ActionLog{log}
	}
	return answer
}

func (p *Plane) ownRoll() audit.Roll {
	if p.roll == nil {
		return audit.Roll{Plane: p.options.Profile.Label, Begins: time.Now()}
	}
	p.noteRoll(p.loop.Snapshot())
	return p.roll.Copy(p.options.Profile.Label)
}

// keepRoll notes every change of the topology, and the time as it passes. It returns when ctx ends.
func (p *Plane) keepRoll(ctx context.Context) {
	for noted := int64(-1); p.roll != nil && ctx.Err() == nil; {
		waiting, cancel := context.WithTimeout(ctx, 10*time.Second)
		latest, _ := p.loop.await(waiting, func(s *snapshot.Snapshot) bool {
			return s.Stored != nil && s.TopologyRevision != noted
		})
		cancel()
		began := time.Now()
		p.noteRoll(latest)
		noted = latest.TopologyRevision
		if members := len(latest.Topology.Workers); debounce(time.Since(began), members) > 0 {
			backoff.Sleep(ctx, time.Second)
		}
	}
}

func (p *Plane) noteRoll(latest *snapshot.Snapshot) {
	if latest.Stored == nil {
		return
	}
	workers := make(map[string]audit.Presence, len(latest.Topology.Workers))
	for _, w := range latest.Topology.Workers {
		// "tappet up" lists a worker before it has started it.
		if w.Healthy || w.Direct() || !p.options.Supervised {
			workers[w.Label] = audit.Presence{Zone: w.Zone, Direct: w.Direct()}
		}
	}
	peers := map[string]audit.Presence{}
	for address, peer := range latest.Roster.Peers {
		peers[cmp.Or(peer.Label, address)] = audit.Presence{}
	}
	// An empty store may be a lost one.
	mayHaveRun := anyHoldsRelease(latest.Roster)
	if r := latest.Stored.Release; r != nil {
		mayHaveRun = r.Version > 1 || r.Time.Before(p.started)
	}
	p.roll.Note(time.Now().UTC(), mayHaveRun, workers, peers)
}

// Audit asks every worker for its record.
func (p *Plane) Audit(ctx context.Context, query audit.Query) (audit.Report, error) {
	if principal, _ := api.PrincipalOf(ctx); principal.Project != "" {
		query.Project = cmp.Or(query.Project, principal.Project)
	}
	if err := api.CheckProject(ctx, query.Project); err != nil {
		return audit.Report{}, err
	}
	now := time.Now().UTC()
	if query.Since.After(now) || now.Sub(query.Since) > audit.Kept+time.Hour {
		return audit.Report{}, api.Invalid(errors.New("an audit starts in the past, by at most 400d"))
	}
	query.Since = query.Since.UTC().Truncate(time.Hour)
	answer := p.server.Ask(ctx, link.Question{Audit: &query})
	report := audit.NewReport(query, now, answer.Records, answer.Rolls)
	if err := p.checkAudited(query, report); err != nil {
		return audit.Report{}, api.Invalid(err)
	}
	report.Versions = p.versionsSince(ctx, query.Since)
	return report, nil
}

// checkAudited refuses a tag that nobody knows, since a typo would otherwise look like a clean record.
func (p *Plane) checkAudited(query audit.Query, report audit.Report) error {
	target := p.loop.Snapshot().Target
	if len(report.Counts) > 0 || target == nil {
		return nil
	}
	script := target.Release.Parsed
	if query.Tag != "" && !script.HasTag(query.Tag) && report.Complete {
		return source.WithSuggestion(
			fmt.Errorf("the script has no tag %.70q, and no worker has counted a call with it", query.Tag),
			query.Tag,
			script.Tags(),
		)
	}
	if _, defined := target.Release.Functions[query.Function]; query.Function != "" && !defined && report.Complete {
		return fmt.Errorf("no function is named %.70q, and no worker has counted a call to one", query.Function)
	}
	_, listed := target.Release.Settings.Projects[query.Project]
	if !listed && cmp.Or(query.Project, spec.MainProject) != spec.MainProject && report.Complete {
		return fmt.Errorf("no project is named %.70q, and no worker has counted a call to one", query.Project)
	}
	return nil
}

// versionsSince gives only the served one while the store cannot be asked.
func (p *Plane) versionsSince(ctx context.Context, since time.Time) []audit.Version {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	entries, err := p.History(ctx)
	if target := p.loop.Snapshot().Target; err != nil && target != nil {
		entries = append(entries, target.Release.Entry)
	}
	versions := []audit.Version{}
	for _, entry := range entries {
		version := audit.Version{Version: entry.Version, Since: entry.Time}
		if api.CheckProject(ctx, cmp.Or(entry.Project, spec.MainProject)) == nil {
			version.By = cmp.Or(entry.Principal, entry.Author)
		}
		if versions = append(versions, version); entry.Time.Before(since) {
			break
		}
	}
	slices.Reverse(versions)
	return versions
}
