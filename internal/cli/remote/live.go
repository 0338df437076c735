package remote

import (
	"context"
	"fmt"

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

// dryRun fails where the control plane would refuse.
func dryRun(s session, request admin.Apply) error {
	live, status, err := Live(s.Context(), s.client)
	if err == nil && request.IfVersion != nil {
		err = store.CheckVersion(status.StoredVersion, *request.IfVersion)
	}
	if err != nil {
		return err
	}
	script, found := policy.Parse(request.Content.Script...)
	if found.HasErrors() {
		return refuse(s, found)
	}
	report := diff.Between(live, live.Changed(request.Content, script), "")
	if err := s.report(report, func() {
		command.PrintLines(s.OutOrStdout(), report.Lines())
		fmt.Fprintln(s.OutOrStdout(), "nothing was stored")
	}); err != nil || len(report.Breaches) == 0 || request.Force != "" {
		return err
	}
	return command.ErrReported
}
