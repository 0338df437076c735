// Package simulate is the "tappet simulate" command.
package simulate

import "github.com/spf13/cobra"

// Command returns "tappet simulate".
func Command() *cobra.Command {
	cmd := &cobra.Command{Use: "simulate", Short: "Try settings on a model of the workers, with nothing running"}
	cmd.AddCommand(chainsCommand(), scalingCommand())
	return cmd
}
