package remote

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/source"
	"tappet/internal/spec"
)

func keyCommand() *cobra.Command {
	return group("key", "Make and revoke the keys that callers show to a gateway",
		createKeyCommand(), digestKeyCommand(), listKeysCommand(), revokeKeyCommand())
}

func createKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Print a new key, and the line that admits it in tappet.yaml", Args: cobra.ExactArgs(1),
	}
	asJSON := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := source.CheckName(args[0]); err != nil {
			return command.Usagef("the name %q %v", args[0], err)
		}
		// A key's end is stored in the clear, so it has more than the usual length.
		secret := "tappet_key_" + rand.Text() + rand.Text()[:2*spec.KeyEnd]
		key, err := spec.NewKey(args[0], secret)
		if err != nil {
			return err
		}
		report := map[string]string{"name": key.Name, "key": secret, "digest": key.Written()}
		return session{Command: cmd, json: *asJSON}.report(report, func() {
			fmt.Fprintf(cmd.ErrOrStderr(), "Give the key to its caller, add this to tappet.yaml, and apply:\n"+
				"gateway:\n  keys:\n    %q: {digest: %q}\n", key.Name, key.Written())
			fmt.Fprintln(cmd.OutOrStdout(), secret)
		})
	}
	return cmd
}

func digestKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "digest", Short: "Print the digest of the key on standard input", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := readHidden(cmd, "key", 1<<10)
			if err != nil {
				return err
			}
			key, err := spec.NewKey("", strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")))
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), key.Written())
			}
			return err
		},
	}
}

func listKeysCommand() *cobra.Command {
	type listed struct {
		Name    string   `json:"name"`
		Tags    []string `json:"tags,omitempty"`
		Revoked bool     `json:"revoked"`
	}
	return remote(&cobra.Command{Use: "list", Short: "List the keys that are served", Args: cobra.NoArgs},
		func(s session, _ []string) error {
			live, status, err := Live(s.Context(), s.client)
			if err == nil {
				err = checkTokenCovers(status, spec.MainProject)
			}
			if err != nil {
				return err
			}
			keys := []listed{}
			for _, key := range live.Settings.Gateway.Keys {
				keys = append(keys, listed{key.Name, key.Tags, key.IsVoid()})
			}
			return s.report(keys, func() {
				table := command.NewTable(s.OutOrStdout(), "NAME", "TAGS", "REVOKED")
				for _, key := range keys {
					table.Row(key.Name, cmp.Or(strings.Join(key.Tags, ", "), "(all)"), yesIf(key.Revoked))
				}
				table.Flush()
			})
		})
}

func revokeKeyCommand() *cobra.Command {
	var timeout time.Duration
	cmd := remote(&cobra.Command{
		Use:   "revoke NAME",
		Short: "End a key for good: no apply, rollback or restore brings it back",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		entry, err := s.client.RevokeKey(s.Context(), args[0])
		if err != nil {
			return err
		}
		s.progress("revoked the key " + args[0])
		return awaitServed(s, entry, timeout, nil)
	})
	cmd.Flags().DurationVar(&timeout, "timeout", 15*time.Second, "how long to wait for every gateway to refuse it")
	return cmd
}
