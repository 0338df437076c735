package remote

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
)

func memberCommand() *cobra.Command {
	return group("member", "Let machines join, and shut them out",
		inviteCommand(),
		revokeMemberCommand("revoke LABEL", "Shut a member out, close its connections and end its join tokens", false),
		revokeMemberCommand("readmit LABEL", "Accept certificates that were made by hand after a member was revoked", true),
		listAdmissionsCommand())
}

func inviteCommand() *cobra.Command {
	var request admin.Invite
	validFor := command.Lifetime(24 * time.Hour)
	cmd := remote(&cobra.Command{
		Use:     "invite --role ROLE --label LABEL",
		Short:   "Print a token by which one machine can join, once",
		Example: "  tappet member invite --role worker --label edge-1 --zone plant --sets edge,gpu",
		Args:    cobra.NoArgs,
	}, func(s session, _ []string) error {
		if request.Role == "" || request.Label == "" {
			return command.Usagef("--role and --label are required")
		}
		request.ValidFor = time.Duration(validFor)
		invited, err := s.client.Invite(s.Context(), request)
		if err != nil {
			return err
		}
		return s.report(invited, func() {
			program := "tappet proxy"
			if invited.Role == spec.RoleWorker {
				program = "tappet invoker"
			}
			s.progress(fmt.Sprintf("Before %s, run this on the machine of the %s:",
				localTime(invited.Expires), invited.Identity().Describe()))
			s.progress("  " + program + " --certs DIR --listen IP:PORT --join TOKEN")
			fmt.Fprintln(s.OutOrStdout(), invited.Token)
		})
	})
	flags := cmd.Flags()
	flags.StringVar((*string)(&request.Role), "role", "", "worker, controller or gateway")
	flags.StringVar(&request.Label, "label", "", "the member's label")
	flags.StringVar(&request.Zone, "zone", "", "its zone")
	flags.StringSliceVar(&request.Sets, "sets", nil, "a worker's sets, separated by commas")
	flags.Var(&validFor, "valid-for", "how long the token can be used")
	return cmd
}

func revokeMemberCommand(use, short string, readmit bool) *cobra.Command {
	request := admin.RevokeMember{Readmit: readmit}
	cmd := remote(&cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1)}, func(s session, args []string) error {
		request.Label = args[0]
		done, err := s.client.RevokeMember(s.Context(), request)
		if err != nil {
			return err
		}
		if readmit {
			return s.report(done, func() { fmt.Fprintf(s.OutOrStdout(), "readmitted the %s %s\n", done.Role, done.Label) })
		}
		if err := awaitSettled(s); err != nil {
			return fmt.Errorf("the %s %s is revoked, but %w", done.Role, done.Label, err)
		}
		return s.report(done, func() { fmt.Fprintf(s.OutOrStdout(), "revoked the %s %s\n", done.Role, done.Label) })
	})
	cmd.Flags().StringVar(
		(*string)(&request.Role),
		"role",
		"",
		"worker, controller or gateway (default: the one with the label)",
	)
	return cmd
}

// awaitSettled returns once every gateway that is serving has the newest plans.
func awaitSettled(s session) error {
	const patience = 15 * time.Second
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		status, err := s.client.Status(s.Context())
		if err != nil || status.Settled {
			return err
		}
		if time.Since(began) > patience {
			return fmt.Errorf(`after %s not every gateway has heard: see "tappet status"`, patience)
		}
	}
}

func listAdmissionsCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use: "list", Short: "List the join tokens that are open, and the members that were revoked", Args: cobra.NoArgs,
	}, func(s session, _ []string) error {
		all, err := s.client.Admissions(s.Context())
		if err != nil {
			return err
		}
		return s.report(all, func() {
			table := command.NewTable(s.OutOrStdout(), "ROLE", "LABEL", "STATE")
			for _, i := range all.Invitations {
				table.Row(i.Role, i.Label, "invited until "+localTime(i.Expires))
			}
			for _, r := range all.Revoked {
				state := "revoked at " + localTime(r.At)
				if r.Readmitted {
					state += ", and readmitted"
				}
				table.Row(r.Role, r.Label, state)
			}
			table.Flush()
		})
	})
}
