// Package cli puts Tappet's commands together.
package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"tappet/envoy"
	"tappet/internal/cli/certs"
	"tappet/internal/cli/cost"
	"tappet/internal/cli/doctor"
	"tappet/internal/cli/offline"
	"tappet/internal/cli/remote"
	"tappet/internal/cli/simulate"
	"tappet/internal/cli/size"
	"tappet/internal/cli/version"
	"tappet/internal/daemon/controlplane"
	"tappet/internal/daemon/proxy"
	"tappet/internal/daemon/up"
	"tappet/internal/daemon/worker"
)

// Root returns the "tappet" command.
func Root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{Use: "tappet", Short: "Tappet places serverless calls where a tAPP script says, through Envoy"}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Run", up.Command(), controlplane.Command(), proxy.Command(), worker.Command())
	group("Work on files", append(offline.Commands(), cost.Command(), size.Command(), simulate.Command())...)
	group("Work on a running system", remote.Commands()...)
	group("Share a running system", remote.AccessCommands()...)
	group("Set up", certs.Command(), envoyCommand(), doctor.Command(), version.Command())
	return root
}

func envoyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "envoy", Short: "Get the Envoy that proxies run"}
	cmd.AddCommand(&cobra.Command{
		Use: "fetch", Short: "Download the pinned Envoy into the user's cache, and print its path", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, err := envoy.Fetch(cmd.Context(), cmd.ErrOrStderr())
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), path)
			}
			return err
		},
	})
	return cmd
}
