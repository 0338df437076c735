// Package certs is "tappet certs", which makes a CA and the roles' certificates.
package certs

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/pki"
)

// Command returns the command with its subcommands.
func Command() *cobra.Command {
	cmd := &cobra.Command{Use: "certs", Short: "Make a CA, and certificates for the roles"}
	cmd.AddCommand(initCommand(), issueCommand(), intermediateCommand())
	return cmd
}

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Make a CA in a folder that has none",
		Args:  cobra.ExactArgs(1),
	}
	asJSON := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		authority, err := pki.NewAuthority(args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return command.PrintJSON(cmd.OutOrStdout(), map[string]any{"dir": args[0], "expires": authority.Expires()})
		}
		fmt.Fprintf(cmd.OutOrStdout(), "made a CA in %s, valid until %s\n", args[0], authority.Expires().Format(time.RFC3339))
		return nil
	}
	return cmd
}
