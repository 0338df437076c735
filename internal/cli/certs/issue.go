package certs

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/pki"
	"tappet/internal/spec"
)

type issueReport struct {
	Dir        string    `json:"dir"`
	Role       spec.Role `json:"role"`
	Label      string    `json:"label"`
	Zone       string    `json:"zone,omitempty"`
	Sets       []string  `json:"sets,omitempty"`
	ServerName string    `json:"server_name"`
	Expires    time.Time `json:"expires"`
}

func issueCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "issue DIR --role ROLE --label LABEL --out DIR",
		Short: "Issue or renew a role's certificate with the CA in DIR",
		Long: `Issue writes ca.pem, cert.pem and key.pem to the folder named by --out.
A role that is running on that folder takes up the new files without a restart.`,
		Example: "  tappet certs issue ca --role worker --label edge-1 --zone plant --sets edge,gpu --out edge-1",
		Args:    cobra.ExactArgs(1),
	}
	request := pki.Request{ValidFor: pki.DefaultLifetime}
	flags := cmd.Flags()
	flags.StringVar((*string)(&request.Identity.Role), "role", "", "control, gateway, controller or worker")
	flags.StringVar(&request.Identity.Label, "label", "", "the role's label")
	flags.StringVar(&request.Identity.Zone, "zone", "", "the role's zone")
	flags.StringSliceVar(&request.Identity.Sets, "sets", nil, "a worker's sets, separated by commas")
	flags.StringSliceVar(&request.Hosts, "host", nil, "a further DNS name or IP address; may be repeated")
	flags.Var((*command.Lifetime)(&request.ValidFor), "valid-for", "how long the certificate lasts, such as 90d or 12h")
	out := flags.String("out", "", "the role's folder")
	asJSON := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if request.Identity.Role == "" || request.Identity.Label == "" || *out == "" {
			return command.Usagef("--role, --label and --out are required")
		}
		if err := request.Check(); err != nil {
			return command.Usagef("%w", err)
		}
		issued, err := issue(cmd, args[0], *out, request)
		if err != nil {
			return err
		}
		id := issued.Identity()
		if *asJSON {
			return command.PrintJSON(cmd.OutOrStdout(), issueReport{
				*out, id.Role, id.Label, id.Zone, id.Sets, id.ServerName(), issued.Expires(),
			})
		}
		fmt.Fprintf(cmd.OutOrStdout(), "issued %s to %s, valid until %s\n",
			*out, id.Describe(), issued.Expires().Format(time.RFC3339))
		return nil
	}
	return cmd
}

func issue(cmd *cobra.Command, caDir, out string, request pki.Request) (*pki.Credentials, error) {
	authority, err := pki.LoadAuthority(caDir)
	if err != nil {
		return nil, err
	}
	previous, _ := pki.Load(out) // Only for the note below: a new or broken folder is simply written.
	issued, err := authority.Issue(out, request)
	if err == nil && previous != nil && previous.Identity().Vouches(request.Identity) != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "note: %s was for %s, and a running role keeps that identity until it restarts\n",
			out, previous.Identity().Describe())
	}
	return issued, err
}
