package remote

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec/access"
)

func tokenCommand() *cobra.Command {
	return group("token", "Give people and programs a role in the admin API",
		createTokenCommand(), listTokensCommand(), revokeTokenCommand())
}

func createTokenCommand() *cobra.Command {
	var request admin.NewToken
	var oidc access.OIDC
	var claims []string
	var never bool
	validFor := command.Lifetime(90 * 24 * time.Hour)
	cmd := remote(&cobra.Command{
		Use:   "create NAME --role ROLE",
		Short: "Make a token and print it, this once; or accept an OIDC issuer's ID tokens under that name",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		request.Name = args[0]
		if oidc.Issuer+oidc.Audience != "" || len(claims) > 0 {
			request.OIDC = &oidc
			oidc.Claims = map[string]string{}
			for _, claim := range claims {
				name, value, _ := strings.Cut(claim, "=")
				oidc.Claims[name] = value
			}
		}
		// ID tokens have their own expiry.
		if !never && (request.OIDC == nil || s.Flags().Changed("valid-for")) {
			request.ValidFor = time.Duration(validFor)
		}
		token := access.Token{Name: request.Name, Role: request.Role, Project: request.Project, OIDC: request.OIDC}
		if err := token.Check(); err != nil {
			return command.Usagef("%w", err)
		}
		created, err := s.client.CreateToken(s.Context(), request)
		if err != nil {
			return err
		}
		if created.CreatedBy == access.Anonymous {
			s.progress("warning: the control plane was started without a token, so whoever shows none is an admin")
		}
		return s.report(created, func() {
			s.progress(fmt.Sprintf("made the token %s, which expires: %s", created.Name, expiryOf(created.Token)))
			if created.Secret != "" {
				fmt.Fprintln(s.OutOrStdout(), created.Secret)
			}
		})
	})
	flags := cmd.Flags()
	flags.StringVar((*string)(&request.Role), "role", "", "metrics, read, deploy, operate or admin")
	flags.StringVar(&request.Project, "project", "", "confine read or deploy to one project (default: all)")
	flags.Var(&validFor, "valid-for", "how long it lasts, such as 30d or 12h")
	flags.BoolVar(&never, "no-expiry", false, "let it last until it is revoked")
	flags.StringVar(&oidc.Issuer, "oidc-issuer", "", "the `URL` of the issuer whose ID tokens to accept")
	flags.StringVar(&oidc.Audience, "oidc-audience", "", "who those must be for")
	flags.StringArrayVar(&claims, "oidc-claim", nil, "`NAME=VALUE` that they must have; may be repeated")
	cmd.MarkFlagsMutuallyExclusive("valid-for", "no-expiry")
	return cmd
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

func expiryOf(token access.Token) string {
	switch {
	case token.Expires.IsZero():
		return "never"
	case token.HasExpired(time.Now()):
		return localTime(token.Expires) + " (expired)"
	}
	return localTime(token.Expires)
}

func listTokensCommand() *cobra.Command {
	return remote(&cobra.Command{Use: "list", Short: "List the tokens", Args: cobra.NoArgs},
		func(s session, _ []string) error {
			tokens, err := s.client.Tokens(s.Context())
			if err != nil {
				return err
			}
			return s.report(tokens, func() {
				table := command.NewTable(s.OutOrStdout(), "NAME", "ROLE", "PROJECT", "EXPIRES", "MADE BY", "OIDC ISSUER")
				for _, t := range tokens {
					table.Row(t.Name, t.Role, cmp.Or(t.Project, "(all)"), expiryOf(t), t.CreatedBy,
						cmp.Or(t.OIDC, &access.OIDC{}).Issuer)
				}
				table.Flush()
			})
		})
}

func revokeTokenCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use: "revoke NAME", Short: "End a token, on every control plane", Args: cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		if err := s.client.RevokeToken(s.Context(), args[0]); err != nil {
			return err
		}
		return s.report(map[string]string{"revoked": args[0]}, func() {
			fmt.Fprintf(s.OutOrStdout(), "revoked the token %s\n", args[0])
		})
	})
}
