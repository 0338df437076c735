// Package remote has the commands that talk to a control plane's admin API.
package remote

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/pki"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
)

// Commands returns this package's commands.
func Commands() []*cobra.Command {
	return completed([]*cobra.Command{
		applyCommand(), invokeCommand(), statusCommand(), logsCommand(), historyCommand(), rollbackCommand(),
		rolloutCommand(), restartCommand(), backupCommand(), restoreCommand(),
		drainCommand(), undrainCommand(), forgetCommand(),
	})
}

// Flags say how to reach the admin API.
type Flags struct{ address, tokenFile, ca string }

// Add adds the flags to a command.
func (f *Flags) Add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.address, "admin", "",
		"a control plane's admin address (default: TAPPET_ADMIN, or "+admin.DefaultAddress+")")
	cmd.Flags().StringVar(&f.tokenFile, "token-file", "", "a file with the admin token (default: "+admin.TokenVariable+")")
	cmd.Flags().StringVar(&f.ca, "ca", "",
		"the ca.pem that the control plane's certificate is from, for HTTPS (default: TAPPET_CA)")
}

// Client returns the client that the flags describe.
func (f *Flags) Client() (*admin.Client, error) {
	token, err := admin.ReadToken(f.tokenFile)
	if err != nil {
		return nil, err
	}
	var security *tls.Config
	if ca := cmp.Or(f.ca, os.Getenv("TAPPET_CA")); ca != "" {
		if security, err = pki.ClientTLSFromCA(ca, spec.RoleControl); err != nil {
			return nil, err
		}
	}
	return admin.NewClient(cmp.Or(f.address, os.Getenv("TAPPET_ADMIN"), admin.DefaultAddress), token, security), nil
}

// session is one run of a command.
type session struct {
	*cobra.Command
	client *admin.Client
	json   bool
}

// remote gives a command the shared flags, and its run function a client.
func remote(cmd *cobra.Command, run func(s session, args []string) error) *cobra.Command {
	var flags Flags
	flags.Add(cmd)
	json := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := flags.Client()
		if err != nil {
			return err
		}
		return run(session{cmd, client, *json}, args)
	}
	return cmd
}

// progress says on standard error what a command is waiting for.
func (s session) progress(text string) { fmt.Fprintln(s.ErrOrStderr(), command.Printable(text)) }

// report prints the value for --json, and otherwise calls text.
func (s session) report(value any, text func()) error {
	if s.json {
		return command.PrintJSON(s.OutOrStdout(), value)
	}
	text()
	return nil
}
