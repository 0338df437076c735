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
		applyCommand(), invokeCommand(), callsCommand(), statusCommand(), logsCommand(), historyCommand(), rollbackCommand(),
		rolloutCommand(), restartCommand(), backupCommand(), restoreCommand(),
		drainCommand(), undrainCommand(), forgetCommand(),
	})
}

// AccessCommands returns those that say who may do what, and what they did.
func AccessCommands() []*cobra.Command {
	return []*cobra.Command{
		tokenCommand(), secretCommand(), keyCommand(), memberCommand(), auditCommand(), contextCommand(),
	}
}

func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short}
	cmd.AddCommand(commands...)
	return cmd
}

// Flags say how to reach the admin API.
type Flags struct{ address, tokenFile, ca, context string }

// Add adds the flags to a command.
func (f *Flags) Add(cmd *cobra.Command) {
	f.addEndpoint(cmd)
	cmd.Flags().StringVar(&f.context, "context", "",
		`a system saved by "tappet context add" (default: `+contextVariable+", or the one in use)")
}

func (f *Flags) addEndpoint(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.address, "admin", "",
		"a control plane's admin address (default: TAPPET_ADMIN, or "+admin.DefaultAddress+")")
	cmd.Flags().StringVar(&f.tokenFile, "token-file", "", "a file with the admin token (default: "+admin.TokenVariable+")")
	cmd.Flags().StringVar(&f.ca, "ca", "",
		"the ca.pem that the control plane's certificate is from, for HTTPS (default: TAPPET_CA)")
}

// given returns what the flags and the environment say.
func (f *Flags) given() (endpoint, error) {
	token, err := admin.ReadToken(f.tokenFile)
	return endpoint{
		Address: cmp.Or(f.address, os.Getenv("TAPPET_ADMIN")), CA: cmp.Or(f.ca, os.Getenv("TAPPET_CA")), Token: token,
	}, err
}

// Client returns the client that the flags describe.
func (f *Flags) Client() (*admin.Client, error) {
	to, err := f.endpoint()
	if err != nil {
		return nil, err
	}
	var security *tls.Config
	if to.CA != "" {
		if security, err = pki.ClientTLSFromCA(to.CA, spec.RoleControl); err != nil {
			return nil, err
		}
	}
	return admin.NewClient(cmp.Or(to.Address, admin.DefaultAddress), to.Token, security), nil
}

// endpoint never sends one system's token to another: a context's goes only to its own address,
// and the environment's goes only to a context that has none.
func (f *Flags) endpoint() (endpoint, error) {
	given, err := f.given()
	if err != nil {
		return given, err
	}
	if f.context != "" && f.address != "" {
		return given, command.Usagef("give --context or --admin, not both")
	}
	if f.context == "" && given.Address != "" {
		return given, nil
	}
	saved, found, err := findContext(cmp.Or(f.context, os.Getenv(contextVariable)))
	if !found {
		return given, err
	}
	if f.tokenFile != "" || saved.Token == "" {
		saved.Token = given.Token
	}
	saved.CA = cmp.Or(f.ca, saved.CA)
	return saved, nil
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
