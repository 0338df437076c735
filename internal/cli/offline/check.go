package offline

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/project"
	"tappet/internal/source"
	"tappet/policy"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Report every problem in scripts or projects",
		Long: `Report every problem in scripts or projects.

Each PATH is a script, a folder whose files make one script, or a project.
The exit status is 1 if there is an error, and 0 if there are only warnings.`,
		Args: cobra.MinimumNArgs(1),
	}
	asJSON := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		var all source.Diagnostics
		for _, path := range paths {
			found := check(path)
			all = append(all, found...)
			if !*asJSON {
				printDiagnostics(cmd, found)
				fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", path, summary(found))
			}
		}
		report := newVerdict(all)
		if *asJSON {
			if err := command.PrintJSON(cmd.OutOrStdout(), report); err != nil {
				return err
			}
		}
		return report.err()
	}
	return cmd
}

func check(path string) source.Diagnostics {
	if project.Is(path) {
		p, found := project.Load(path)
		if p == nil {
			return found
		}
		for _, unread := range p.UnreadKeys {
			unread.Severity = source.Warning
			found = append(found, unread)
		}
		return found.Sorted()
	}
	files, found := project.ReadScript(path)
	script, problems := policy.Parse(files...)
	found = append(found, problems...)
	if !found.HasErrors() {
		found = append(found, script.Check(nil)...)
	}
	return found.Sorted()
}

func summary(found source.Diagnostics) string {
	counts := map[source.Severity]int{}
	for _, d := range found {
		counts[d.Severity]++
	}
	text := "ok"
	if n := counts[source.Error]; n > 0 {
		text = english.Plural(n, "error", "")
	}
	if n := counts[source.Warning]; n > 0 {
		text += ", " + english.Plural(n, "warning", "")
	}
	return text
}
