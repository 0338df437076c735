package command

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// Completions gives a shell the names that start with prefix, and no files.
func Completions(names []string, prefix string) ([]string, cobra.ShellCompDirective) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return name == "" || !strings.HasPrefix(name, prefix) || Printable(name) != name
	})
	return slices.Compact(slices.Sorted(slices.Values(names))), cobra.ShellCompDirectiveNoFileComp
}
