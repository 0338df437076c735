package offline

import (
	"github.com/spf13/cobra"

	"tappet/internal/analysis/diff"
	"tappet/internal/cli/command"
	"tappet/internal/cli/remote"
	"tappet/internal/project"
)

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [OLD] NEW",
		Short: "Say what a change does to where calls run",
		Long: `Say which tags gain or lose which workers and zones, and whose order changes.

OLD and NEW are projects. With no OLD, NEW is compared with what is live. With --live, both are put on the live workers.
The exit status is 1 if the change goes against an invariant.`,
		Args: cobra.RangeArgs(1, 2),
	}
	exitCode := cmd.Flags().Bool("exit-code", false, "exit with 1 if anything differs")
	zone := zoneFlag(cmd)
	live := addLiveFlags(cmd)
	asJSON := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		live.live = live.live || len(args) == 1
		after, err := live.subject(args[len(args)-1:], *asJSON)
		if err != nil {
			return err
		}
		before := after.served
		if len(args) == 2 {
			// Warnings about the old project are of no use to anybody now.
			old, found := project.Load(args[0])
			switch {
			case old == nil:
				return fail(cmd, found, *asJSON)
			case after.served != nil:
				if before, err = remote.Changed(after.served, old.Name, old.Content()); err != nil {
					return err
				}
			default:
				before = old.System()
			}
		}
		gatewayZone, err := zone(after.Site)
		if err != nil {
			return err
		}
		report := diff.Between(before, after.System, gatewayZone)
		if !*asJSON {
			command.PrintLines(cmd.OutOrStdout(), report.Lines())
		} else if err := command.PrintJSON(cmd.OutOrStdout(), report); err != nil {
			return err
		}
		return verdict{OK: len(report.Breaches) == 0 && (report.Same || !*exitCode)}.err()
	}
	return cmd
}
