package remote

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/pki"
	"tappet/internal/protocol/admin"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/store"
)

const contextVariable = "TAPPET_CONTEXT"

// endpoint is how to reach one system. CA is a path.
type endpoint struct {
	Address string      `json:"admin"`
	CA      string      `json:"ca,omitempty"`
	Token   admin.Token `json:"token,omitempty"`
}

// contexts is the user's file of systems.
type contexts struct {
	InUse  string              `json:"in_use,omitempty"`
	ByName map[string]endpoint `json:"contexts"`
}

func contextsPath() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "tappet", "contexts.json"), err
}

func readContexts() (*contexts, error) {
	c := &contexts{ByName: map[string]endpoint{}}
	path, err := contextsPath()
	if err != nil {
		// A user with no home folder has none.
		return c, nil
	}
	if err := store.ReadFile(path, c); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the contexts in %s: %w", path, err)
	}
	return c, nil
}

func (c *contexts) check(name string) error {
	if _, found := c.ByName[name]; found {
		return nil
	}
	return fmt.Errorf("there is no context %q; %s", name, source.SuggestOrList(name, slices.Sorted(maps.Keys(c.ByName))))
}

// findContext takes the one in use for an empty name.
func findContext(name string) (_ endpoint, found bool, _ error) {
	c, err := readContexts()
	if err != nil {
		return endpoint{}, false, err
	}
	if name == "" {
		saved, found := c.ByName[c.InUse]
		return saved, found, nil
	}
	err = c.check(name)
	return c.ByName[name], err == nil, err
}

func changeContexts(change func(*contexts) error) error {
	c, err := readContexts()
	if err != nil {
		return err
	}
	if err := change(c); err != nil {
		return err
	}
	path, err := contextsPath()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return store.WriteFile(path, c)
}

func contextCommand() *cobra.Command {
	return group("context", "Keep the addresses, CAs and tokens of several systems",
		addContextCommand(), useContextCommand(), listContextsCommand(), removeContextCommand())
}

func addContextCommand() *cobra.Command {
	var flags Flags
	cmd := &cobra.Command{
		Use: "add NAME --admin ADDRESS", Short: "Save a system, or replace what is saved of it", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := args[0]
			saved, err := flags.given()
			if err != nil {
				return err
			}
			if err := source.CheckLabel(name); err != nil {
				return command.Usagef("the name %q %v", name, err)
			} else if saved.Address == "" {
				return command.Usagef("--admin is required")
			}
			if !isAddress(saved.Address) {
				return command.Usagef("--admin takes HOST:PORT or a URL, not %q", saved.Address)
			}
			if saved.Token != "" && !cmd.Flags().Changed("token-file") {
				fmt.Fprintln(cmd.ErrOrStderr(), "the token in", admin.TokenVariable, "is saved with it")
			}
			if saved.CA != "" {
				if _, err := pki.ClientTLSFromCA(saved.CA, spec.RoleControl); err != nil {
					return err
				}
				if saved.CA, err = filepath.Abs(saved.CA); err != nil {
					return err
				}
			}
			err = changeContexts(func(c *contexts) error {
				c.ByName[name] = saved
				return nil
			})
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "saved %s: choose it with --context %[1]s, or \"tappet context use %[1]s\"\n", name)
			}
			return err
		},
	}
	flags.addEndpoint(cmd)
	return cmd
}

func isAddress(text string) bool {
	return spec.CheckURL(text) == nil || strings.Contains(text, ":") && spec.CheckURL("http://"+text) == nil
}

func useContextCommand() *cobra.Command {
	var none bool
	cmd := &cobra.Command{
		Use: "use NAME", Short: "Send later commands to a system", Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if none == (len(args) == 1) {
				return command.Usagef("give a context's name, or --none")
			}
			return changeContexts(func(c *contexts) error {
				if c.InUse = ""; none {
					return nil
				}
				c.InUse = args[0]
				return c.check(c.InUse)
			})
		},
	}
	cmd.Flags().BoolVar(&none, "none", false, "use none, and so go back to this machine")
	return cmd
}

func removeContextCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remove NAME", Short: "Forget a system", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return changeContexts(func(c *contexts) error {
				if err := c.check(args[0]); err != nil {
					return err
				}
				delete(c.ByName, args[0])
				if c.InUse == args[0] {
					c.InUse = ""
				}
				return nil
			})
		},
	}
}

func listContextsCommand() *cobra.Command {
	type listed struct {
		Name     string `json:"name"`
		InUse    bool   `json:"in_use"`
		Address  string `json:"admin"`
		CA       string `json:"ca,omitempty"`
		HasToken bool   `json:"has_token"`
	}
	cmd := &cobra.Command{Use: "list", Short: "List the saved systems", Args: cobra.NoArgs}
	asJSON := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := readContexts()
		if err != nil {
			return err
		}
		all := []listed{}
		for _, name := range slices.Sorted(maps.Keys(c.ByName)) {
			saved := c.ByName[name]
			all = append(all, listed{name, name == c.InUse, saved.Address, saved.CA, saved.Token != ""})
		}
		return session{Command: cmd, json: *asJSON}.report(all, func() {
			table := command.NewTable(cmd.OutOrStdout(), "NAME", "IN USE", "ADMIN", "CA", "TOKEN")
			for _, l := range all {
				table.Row(l.Name, yesIf(l.InUse), l.Address, l.CA, yesIf(l.HasToken))
			}
			table.Flush()
		})
	}
	return cmd
}

func yesIf(holds bool) string {
	if holds {
		return "yes"
	}
	return ""
}
