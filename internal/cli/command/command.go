// Package command holds what Tappet's commands share: exit statuses, signals and JSON output.
package command

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
)

// ErrReported ends a command with status 1 after it has said why itself.
var ErrReported = errors.New("already reported")

type usageError struct{ error }

// Usagef describes wrong usage that cobra cannot see, such as two flags that exclude each other.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Execute runs root and returns the exit status: 0, 1 for a failure or a finding, or 2 for wrong usage.
func Execute(root *cobra.Command) int {
	root.SilenceErrors, root.SilenceUsage = true, true
	ran := false
	// Cobra would add it later, and take an unknown shell for a call for help.
	root.InitDefaultCompletionCmd()
	prepare(root, &ran)
	Warn(root, invisibleInArguments(os.Args[1:]))
	cmd, err := root.ExecuteC()
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrReported):
		return 1
	case !ran || errors.As(err, new(usageError)):
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: %v\nRun %q for its usage.\n", root.Name(), err, cmd.CommandPath()+" --help")
		return 2
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%s: %v\n", root.Name(), err)
	return 1
}

// prepare notes when a command's own code is reached, since every error before that is one of usage.
func prepare(cmd *cobra.Command, ran *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*ran = true
			Warn(cmd, invisibleInSecrets(cmd))
			return run(cmd, args)
		}
	} else {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return Usagef("unknown command %q", args[0])
			}
			_ = cmd.Usage()
			return Usagef("name a command")
		}
	}
	for _, sub := range cmd.Commands() {
		prepare(sub, ran)
	}
}

// JSONFlag adds --json.
func JSONFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

// PrintJSON writes a report for --json.
func PrintJSON(w io.Writer, report any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}
