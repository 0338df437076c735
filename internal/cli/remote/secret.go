package remote

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"tappet/internal/cli/command"
	"tappet/internal/pki/seal"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/spec/access"
)

func secretCommand() *cobra.Command {
	return group("secret", "Store secrets for functions, encrypted",
		setSecretCommand(), listSecretsCommand(), deleteSecretCommand(), keygenCommand())
}

func projectFlag(cmd *cobra.Command, into *string) *cobra.Command {
	cmd.Flags().StringVar(into, "project", "", "the project (default: the token's, or else main)")
	return cmd
}

// readHidden reads standard input as it is, up to a byte past limit. From a terminal it reads one line, unseen.
func readHidden(cmd *cobra.Command, prompt string, limit int64) ([]byte, error) {
	if !command.IsTerminal(cmd.InOrStdin()) {
		return io.ReadAll(io.LimitReader(cmd.InOrStdin(), limit+1))
	}
	fmt.Fprint(cmd.ErrOrStderr(), prompt+": ")
	defer fmt.Fprintln(cmd.ErrOrStderr())
	return term.ReadPassword(int(cmd.InOrStdin().(*os.File).Fd()))
}

func setSecretCommand() *cobra.Command {
	var request admin.SetSecret
	return projectFlag(remote(&cobra.Command{
		Use:     "set NAME",
		Short:   "Store standard input, byte for byte, and replace the instances that use the secret",
		Example: "  tappet secret set db-password < password.txt",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give only the secret's name: its value comes from standard input")
			}
			return spec.CheckSecretName(args[0])
		},
	}, func(s session, args []string) (err error) {
		request.Name = args[0]
		if request.Value, err = readHidden(s.Command, "value", access.MaxSecret); err != nil {
			return err
		}
		secret, err := s.client.SetSecret(s.Context(), request)
		if err != nil {
			return err
		}
		return s.report(secret, func() {
			fmt.Fprintf(s.OutOrStdout(), "stored the secret %s of the project %s\n", secret.Name, secret.Project)
			if len(secret.UsedBy) > 0 {
				fmt.Fprintf(
					s.OutOrStdout(),
					"these functions use it, and their instances are being replaced: %s\n",
					strings.Join(secret.UsedBy, ", "),
				)
			}
		})
	}), &request.Project)
}

func listSecretsCommand() *cobra.Command {
	var project string
	cmd := remote(&cobra.Command{Use: "list", Short: "List the secrets, never with their values", Args: cobra.NoArgs},
		func(s session, _ []string) error {
			secrets, err := s.client.Secrets(s.Context())
			if err != nil {
				return err
			}
			secrets = slices.DeleteFunc(secrets, func(secret admin.Secret) bool {
				return project != "" && secret.Project != project
			})
			return s.report(secrets, func() {
				table := command.NewTable(s.OutOrStdout(), "PROJECT", "NAME", "CHANGED", "BY", "USED BY")
				for _, secret := range secrets {
					table.Row(secret.Project, secret.Name, localTime(secret.Changed), secret.By, strings.Join(secret.UsedBy, ", "))
				}
				table.Flush()
			})
		})
	cmd.Flags().StringVar(&project, "project", "", "list only this project's")
	return cmd
}

func deleteSecretCommand() *cobra.Command {
	var project string
	return projectFlag(remote(&cobra.Command{
		Use: "delete NAME", Short: "Remove a secret that no function uses", Args: cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		if err := s.client.DeleteSecret(s.Context(), project, args[0]); err != nil {
			return err
		}
		return s.report(map[string]string{"deleted": args[0]}, func() {
			fmt.Fprintf(s.OutOrStdout(), "deleted the secret %s\n", args[0])
		})
	}), &project)
}

func keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use: "keygen FILE", Short: "Make the key that --secrets-key takes", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := seal.NewKeyFile(args[0]); errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists, and a key is never overwritten", args[0])
			} else if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "wrote %s: keep a copy, since no backup holds it\n", args[0])
			return nil
		},
	}
}
