package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tappet/internal/cli"
)

// connectionFlags are those of every command that asks a control plane. They are listed once.
var connectionFlags = []string{"admin", "ca", "context", "token-file"}

func commandList() string {
	root := cli.Root()
	status, _, _ := root.Find([]string{"status"})
	text := "\nA command that asks a running system also takes these flags:\n\n" +
		flagTable(status, func(name string) bool { return slices.Contains(connectionFlags, name) })
	for _, group := range root.Groups() {
		text += "\n## " + group.ID + "\n"
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				text += describeCommand(cmd)
			}
		}
	}
	return text
}

func describeCommand(cmd *cobra.Command) (text string) {
	if cmd.Hidden {
		return ""
	}
	if !cmd.HasSubCommands() {
		asksSystem := cmd.Flags().Lookup("context") != nil
		text = fmt.Sprintf("\n### `%s %s`\n\n%s\n", cmd.Parent().CommandPath(), cmd.Use, cmp.Or(cmd.Long, cmd.Short+"."))
		isOwn := func(name string) bool { return !asksSystem || !slices.Contains(connectionFlags, name) }
		if flags := flagTable(cmd, isOwn); flags != "" {
			text += "\n" + flags
		}
	}
	for _, sub := range cmd.Commands() {
		text += describeCommand(sub)
	}
	return text
}

func flagTable(cmd *cobra.Command, lists func(name string) bool) string {
	rows := [][]string{{"Flag", "Default", "Meaning"}}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || !lists(flag.Name) {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		name := code(strings.TrimSpace("--" + flag.Name + " " + value))
		if flag.Shorthand != "" {
			name = code("-"+flag.Shorthand) + ", " + name
		}
		byDefault := code(flag.DefValue)
		if slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
			byDefault = ""
		}
		rows = append(rows, []string{name, byDefault, usage})
	})
	if len(rows) == 1 {
		return ""
	}
	return table(rows)
}
