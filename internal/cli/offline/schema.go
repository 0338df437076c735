package offline

import (
	"strings"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/source"
	"tappet/schemas"
)

func schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "schema " + strings.Join(schemas.Names(), "|"), Short: "Print the JSON Schema of a project's file, for editors",
		Args: cobra.ExactArgs(1), ValidArgs: schemas.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, known := schemas.Get(strings.TrimSuffix(args[0], ".yaml"))
			if !known {
				return command.Usagef("there is no schema %q; %s", args[0], source.SuggestOrList(args[0], schemas.Names()))
			}
			_, err := cmd.OutOrStdout().Write(text)
			return err
		},
	}
	// A schema is JSON either way.
	command.JSONFlag(cmd)
	return cmd
}
