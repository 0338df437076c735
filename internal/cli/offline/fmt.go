package offline

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/project"
	"tappet/internal/source"
	"tappet/internal/util/atomicfile"
	"tappet/policy"
)

// formatted is a file that has no errors.
type formatted struct {
	Name    string `json:"name"`
	Changed bool   `json:"changed"`
	// Text is reported only with --stdout.
	Text string `json:"text,omitempty"`
}

type formatter struct {
	checkOnly, toStdout bool

	files []formatted
	found source.Diagnostics
}

func fmtCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fmt PATH...",
		Short: "Rewrite scripts in the canonical spelling",
		Long: `Rewrite scripts in the canonical spelling, with their comments, and list the files that changed.

Each PATH is a script, a folder of scripts, or a project, of which only the script is rewritten.
A file with errors is left as it is.`,
		Args: cobra.MinimumNArgs(1),
	}
	var f formatter
	cmd.Flags().BoolVar(&f.checkOnly, "check", false,
		"only list the files that would change, and exit with 1 if there are any")
	cmd.Flags().BoolVar(&f.toStdout, "stdout", false, "print the result instead of rewriting the files")
	asJSON := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if f.checkOnly && f.toStdout {
			return command.Usagef("--check and --stdout exclude each other")
		}
		for _, path := range paths {
			for _, file := range f.read(path) {
				f.format(file)
			}
		}
		return f.report(cmd, *asJSON)
	}
	return cmd
}

func (f *formatter) read(path string) []source.File {
	if project.Is(path) {
		script, found := project.ScriptPath(path)
		f.found = append(f.found, found...)
		path = script
		if script == "" {
			return nil
		}
	}
	files, found := project.ReadScript(path)
	f.found = append(f.found, found...)
	return files
}

func (f *formatter) format(file source.File) {
	text, found := policy.Format(file)
	f.found = append(f.found, found...)
	if found.HasErrors() {
		return
	}
	result := formatted{Name: file.Name, Changed: text != file.Text}
	if f.toStdout {
		result.Text = text
	} else if result.Changed && !f.checkOnly {
		if err := rewrite(file.Name, text); err != nil {
			f.found.Errorf(source.Pos{File: file.Name}, "", "cannot be rewritten: %v", err)
			return
		}
	}
	f.files = append(f.files, result)
}

// rewrite replaces the file that path leads to atomically, so that a running "up" never reads half of it.
func rewrite(path, text string) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	return atomicfile.Write(target, []byte(text), info.Mode().Perm())
}

func (f *formatter) report(cmd *cobra.Command, asJSON bool) error {
	report := struct {
		verdict
		Files []formatted `json:"files"`
	}{newVerdict(f.found), append([]formatted{}, f.files...)}
	var lines []string
	separator := ""
	for _, file := range f.files {
		switch {
		case f.toStdout:
			lines = append(lines, file.Text)
			separator = "---\n"
		case file.Changed:
			lines = append(lines, fmt.Sprintln(file.Name))
			report.OK = report.OK && !f.checkOnly
		}
	}
	if asJSON {
		return cmp.Or(command.PrintJSON(cmd.OutOrStdout(), report), report.err())
	}
	printDiagnostics(cmd, report.Diagnostics)
	_, err := io.WriteString(cmd.OutOrStdout(), strings.Join(lines, separator))
	return cmp.Or(err, report.err())
}
