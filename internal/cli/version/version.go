// Package version says which build of Tappet this is.
package version

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
)

// release is set by the linker for an archive. Other builds have the version that Go derives from the repository.
var release string

// Build describes the running program.
type Build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Current returns what the program knows of itself.
func Current() Build {
	build := Build{Version: release, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		build.Version = cmp.Or(release, info.Main.Version)
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				build.Commit = setting.Value
			}
		}
	}
	build.Version = cmp.Or(build.Version, "(devel)")
	return build
}

// Command returns the "version" command.
func Command() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs}
	json := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return report(cmd, *json) }
	return cmd
}

// AddFlag gives --version to a program that has no commands.
func AddFlag(cmd *cobra.Command) {
	asked := cmd.Flags().Bool("version", false, "print the version")
	json := cmd.Flags().Bool("json", false, "with --version, print JSON")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *asked:
			return report(cmd, *json)
		case *json:
			return command.Usagef("--json is for --version; for the log, give --log-format json")
		}
		return run(cmd, args)
	}
}

func report(cmd *cobra.Command, json bool) error {
	build := Current()
	if json {
		return command.PrintJSON(cmd.OutOrStdout(), build)
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s %s (%s, %s)\n",
		cmd.Root().Name(), build.Version, build.Go, build.Platform)
	return err
}
