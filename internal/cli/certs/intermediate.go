package certs

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/pki"
)

func intermediateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "intermediate DIR --out DIR",
		Short: "Make an intermediate CA, with which a control plane lets machines join and renews their certificates",
		Long: `Intermediate writes issuer.pem, signed by the CA in DIR, to the control plane's folder of certificates.
A control plane that is running takes it up without a restart. The CA's own key can then stay offline.`,
		Example: "  tappet certs intermediate ca --out control-1",
		Args:    cobra.ExactArgs(1),
	}
	out := cmd.Flags().String("out", "", "the control plane's folder")
	validFor := command.Lifetime(pki.DefaultIssuerLifetime)
	cmd.Flags().Var(&validFor, "valid-for", "how long it lasts")
	asJSON := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *out == "" {
			return command.Usagef("--out is required")
		}
		authority, err := pki.LoadAuthority(args[0])
		if err != nil {
			return err
		}
		expires, err := authority.NewIssuer(*out, time.Duration(validFor))
		if err != nil {
			return err
		}
		if *asJSON {
			return command.PrintJSON(cmd.OutOrStdout(), map[string]any{"dir": *out, "expires": expires})
		}
		fmt.Fprintf(cmd.OutOrStdout(), "made an intermediate CA in %s, valid until %s\n", *out, expires.Format(time.RFC3339))
		return nil
	}
	return cmd
}
