package remote

import (
	"fmt"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/protocol/admin"
	"tappet/internal/source"
	"tappet/internal/spec"
)

func forgetCommand() *cobra.Command {
	named := map[spec.Role]*string{}
	cmd := remote(&cobra.Command{
		Use:   "forget [NAME]",
		Short: "Drop a worker, controller or gateway that has gone for good, so that it no longer counts as down",
		Args:  cobra.MaximumNArgs(1),
	}, func(s session, labels []string) error {
		var role spec.Role
		for flag, label := range named {
			if *label != "" {
				role = flag
				labels = append(labels, *label)
			}
		}
		if len(labels) != 1 {
			return command.Usagef("name one worker, controller or gateway")
		}
		label := labels[0]
		if role == "" {
			status, err := s.client.Status(s.Context())
			if err != nil {
				return err
			}
			if role, err = roleOf(status, label); err != nil {
				return err
			}
		}
		if err := s.client.Forget(s.Context(), role, label); err != nil {
			return err
		}
		return s.report(map[string]string{"forgotten": label, "role": string(role)}, func() {
			fmt.Fprintf(s.OutOrStdout(), "forgot %s %s\n", role, label)
		})
	})
	for _, role := range []spec.Role{spec.RoleWorker, spec.RoleController, spec.RoleGateway} {
		named[role] = cmd.Flags().String(string(role), "", "the "+string(role)+", where NAME alone could mean two things")
	}
	return cmd
}

// roleOf prefers a controller, which is what a bare name has always meant.
func roleOf(status admin.Status, label string) (spec.Role, error) {
	has := map[spec.Role]bool{}
	var labels []string
	for role, m := range status.Members() {
		labels = append(labels, m.Label)
		if m.Label == label {
			has[spec.Role(role)] = true
		}
	}
	switch {
	case has[spec.RoleController]:
		return spec.RoleController, nil
	case has[spec.RoleWorker] && has[spec.RoleGateway]:
		return "", fmt.Errorf("%q is both a worker and a gateway: say which, with --worker or --gateway", label)
	case has[spec.RoleWorker]:
		return spec.RoleWorker, nil
	case has[spec.RoleGateway]:
		return spec.RoleGateway, nil
	}
	return "", source.WithSuggestion(fmt.Errorf("no worker, controller or gateway is named %q", label), label, labels)
}
