package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"tappet/internal/analysis/proof"
	"tappet/internal/control/api"
	"tappet/internal/control/release"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/spec/access"
	"tappet/internal/store"
)

// clashError is a refusal that depends on what the other projects have stored.
type clashError struct{ error }

func (e clashError) Unwrap() error { return e.error }

// outdatedError is a conflict with the request's IfVersion, which trying again would not end.
type outdatedError struct{ error }

func (e outdatedError) Unwrap() error { return e.error }

// Owns implements api.Plane.
func (p *Plane) Owns(ctx context.Context) func(function string) bool {
	principal, _ := api.PrincipalOf(ctx)
	functions := p.storedContent().Functions
	return func(name string) bool {
		f, defined := functions[name]
		return principal.Project == "" || defined && principal.Sees(f.Project)
	}
}

// mayForce is false for a team, since the main project's invariants bind it.
func mayForce(ctx context.Context, request admin.Apply) bool {
	principal, known := api.PrincipalOf(ctx)
	return !known || request.Project == "" || principal.Role.Includes(access.Operate)
}

func howToForce(ctx context.Context, request admin.Apply) string {
	if !mayForce(ctx, request) {
		return "the main project's invariants bind every team"
	}
	return "to store it anyway, give --force REASON"
}

func checkMayApply(ctx context.Context, request admin.Apply) error {
	if request.Force != "" && !mayForce(ctx, request) {
		return api.Forbidden(errors.New("--force for a team's project needs the role operate"))
	}
	return api.CheckProject(ctx, cmp.Or(request.Project, spec.MainProject))
}

// project is the one that is being applied.
func (d *deployment) project() string { return cmp.Or(d.request.Project, spec.MainProject) }

// checkVersion lets other projects change after the request's IfVersion.
func (d *deployment) checkVersion(ctx context.Context) error {
	wanted := d.request.IfVersion
	if wanted == nil || store.CheckVersion(d.former.Version, *wanted) == nil {
		return nil
	}
	if len(d.former.Settings.Projects) > 0 {
		entries, err := d.History(ctx)
		if err != nil {
			return err
		}
		since := slices.IndexFunc(entries, func(e store.Entry) bool { return e.Version == *wanted })
		isOwn := func(e store.Entry) bool { return e.Project == d.request.Project }
		if since >= 0 && !slices.ContainsFunc(entries[:since], isOwn) {
			return nil
		}
	}
	return outdatedError{store.CheckVersion(d.former.Version, *wanted)}
}

// prepare puts the request's project together with the others.
func (d *deployment) prepare(ctx context.Context) (*release.Prepared, error) {
	whole := d.request
	var err error
	if whole.Content, err = d.former.With(d.project(), d.request.Content); err != nil {
		return nil, clashError{api.Invalid(err)}
	}
	if d.options.Supervised {
		whole.Content = whole.Content.WithStandIns()
	}
	if err := d.settleKeys(ctx, &whole.Content.Settings.Gateway); err != nil {
		return nil, err
	}
	next, err := d.prepareRequest(whole)
	if err != nil && len(d.former.Settings.Projects)+len(whole.Content.Settings.Projects) > 0 {
		return nil, clashError{fmt.Errorf("%w\nnothing was stored", err)}
	} else if err != nil {
		return nil, err
	}
	return next, d.checkSecrets(ctx, next.Content)
}

// checkStranded refuses a change of the main project after which a team's function has lost its last worker.
func (d *deployment) checkStranded(next *release.Prepared) error {
	latest := d.loop.Snapshot()
	if d.request.Project != "" || len(next.Settings.Projects) == 0 || latest.Target == nil {
		return nil
	}
	before, after := newCandidates(latest, latest.Target.Release), newCandidates(latest, next)
	// Functions with one pin have the same workers.
	isLost := map[string]bool{}
	var stranded []string
	for name, f := range next.Functions {
		if _, served := latest.Target.Release.Functions[name]; f.Project == "" || f.OnPlatforms || !f.Native() || !served {
			continue
		}
		if _, known := isLost[f.Tag]; !known {
			isLost[f.Tag] = len(before.permitted(name)) > 0 && len(after.permitted(name)) == 0
		}
		if isLost[f.Tag] {
			stranded = append(stranded, fmt.Sprintf("%q of the project %s", name, f.Project))
		}
	}
	if len(stranded) == 0 {
		return nil
	}
	slices.Sort(stranded)
	problem := "after this change no worker may run " + proof.List(stranded)
	if d.request.Force != "" {
		d.warn("%s", problem)
		return nil
	}
	return clashError{api.Invalid(errors.New(problem + "\nnothing was stored; to store it anyway, give --force REASON"))}
}
