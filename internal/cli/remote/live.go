package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"tappet/internal/analysis/diff"
	"tappet/internal/analysis/proof"
	"tappet/internal/cli/command"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/policy"
)

// Live returns the release that a control plane serves, on its members, and the status that those come from.
func Live(ctx context.Context, client *admin.Client) (*proof.System, admin.Status, error) {
	status, err := client.Status(ctx)
	release := store.Release{Content: spec.Content{Settings: spec.DefaultSettings()}}
	if err == nil && status.Version > 0 {
		release, err = client.Release(ctx, status.Version)
	}
	if err != nil {
		return nil, status, err
	}
	return proof.Stored(release.Content, release.Unenforced(), status.Topology()), status, nil
}

// Changed returns the system as it would be once a project's part of sent has been applied.
func Changed(live *proof.System, project string, sent spec.Content) (*proof.System, error) {
	whole, err := live.With(project, sent)
	if err != nil {
		return nil, err
	}
	script, found := policy.Parse(whole.Script...)
	if found.HasErrors() {
		return nil, errors.New(found.String())
	}
	// A key that this machine lacks is taken to be the one that is served.
	served := live.Settings.Gateway.Keys
	whole.Settings.Gateway.Keys = slices.Clone(whole.Settings.Gateway.Keys)
	for i, key := range whole.Settings.Gateway.Keys {
		if same := slices.IndexFunc(served, func(k spec.Key) bool { return k.Name == key.Name }); same >= 0 && key.IsVoid() {
			whole.Settings.Gateway.Keys[i].End = served[same].End
			whole.Settings.Gateway.Keys[i].Digest = served[same].Digest
		}
	}
	return live.Changed(whole, script), whole.CheckProjects()
}

func checkSecretsAreSet(s session, project string, content spec.Content) error {
	if len(content.MissingSecrets(project, func(string) bool { return false })) == 0 {
		return nil
	}
	stored, err := s.client.Secrets(s.Context())
	if err != nil {
		return err
	}
	return errors.Join(content.MissingSecrets(project, func(name string) bool {
		return slices.ContainsFunc(
			stored,
			func(secret admin.Secret) bool { return secret.Project == project && secret.Name == name },
		)
	})...)
}

// dryRun fails where the control plane would refuse.
func dryRun(s session, request admin.Apply) error {
	live, status, err := Live(s.Context(), s.client)
	// With several projects, only the control plane can tell whether this one has changed since.
	if err == nil && request.IfVersion != nil && len(live.Settings.Projects) == 0 {
		err = store.CheckVersion(status.StoredVersion, *request.IfVersion)
	}
	if err != nil {
		return err
	}
	project := cmp.Or(request.Project, spec.MainProject)
	if err := checkTokenCovers(status, project); err != nil {
		return err
	}
	after, err := Changed(live, project, request.Content)
	if err != nil {
		return err
	}
	if err := checkSecretsAreSet(s, project, request.Content); err != nil {
		return err
	}
	for _, hazard := range spec.Hazards(project, live.Content, after.Content) {
		s.progress("warning: " + hazard)
	}
	report := diff.Between(live, after, "")
	if err := s.report(report, func() {
		command.PrintLines(s.OutOrStdout(), report.Lines())
		fmt.Fprintln(s.OutOrStdout(), "nothing was stored")
	}); err != nil || len(report.Breaches) == 0 || request.Force != "" {
		return err
	}
	return command.ErrReported
}
