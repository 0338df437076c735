// Package offline holds the commands that work on a script or a project with nothing running.
// Some can also ask a control plane for the live topology.
//
// Results go to standard output. Diagnostics go to standard error, unless they are part of a JSON report.
package offline

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"tappet/internal/analysis/proof"
	"tappet/internal/cli/command"
	"tappet/internal/project"
	"tappet/internal/source"
	"tappet/internal/spec/topologies"
)

// Commands returns this package's commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{
		initCommand(),
		newCommand(),
		checkCommand(),
		testCommand(),
		diffCommand(),
		fmtCommand(),
		explainCommand(),
		schemaCommand(),
		xdsCommand(),
		helloCommand(),
	}
}

// verdict opens the JSON report of check and fmt, and is all that the others print when a project does not load.
type verdict struct {
	OK          bool               `json:"ok"`
	Diagnostics source.Diagnostics `json:"diagnostics"`
}

func newVerdict(found source.Diagnostics) verdict {
	return verdict{!found.HasErrors(), append(source.Diagnostics{}, found.Sorted()...)}
}

func (v verdict) err() error {
	if !v.OK {
		return command.ErrReported
	}
	return nil
}

func printDiagnostics(cmd *cobra.Command, found source.Diagnostics) {
	if len(found) > 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), found)
	}
}

// load reads a project for a command that cannot go on without it.
func load(cmd *cobra.Command, path string, asJSON bool) (*project.Project, error) {
	p, found := project.Load(path)
	if p == nil {
		return nil, fail(cmd, found, asJSON)
	}
	printDiagnostics(cmd, found)
	return p, nil
}

func fail(cmd *cobra.Command, found source.Diagnostics, asJSON bool) error {
	if !asJSON {
		printDiagnostics(cmd, found)
	} else if err := command.PrintJSON(cmd.OutOrStdout(), newVerdict(found)); err != nil {
		return err
	}
	return command.ErrReported
}

// zoneFlag adds --zone, and returns a function that checks its value against the members.
func zoneFlag(cmd *cobra.Command) func(proof.Site) (string, error) {
	zone := cmd.Flags().String("zone", "", "the `ZONE` of the gateway that the call arrives at")
	completeFlag(cmd, "zone", func(p *project.Project) []string { return topologies.Zones(p.Site()) })
	return func(site proof.Site) (string, error) {
		if *zone == "" {
			return "", nil
		}
		if err := source.CheckLabel(*zone); err != nil {
			return "", command.Usagef("the zone %q %v", *zone, err)
		}
		zones := topologies.Zones(site)
		// A gateway may well be alone in its zone, so this is no error.
		if !slices.Contains(zones, *zone) {
			var found source.Diagnostics
			found.Warnf(source.Pos{File: "--zone"}, source.Suggest(*zone, zones),
				"no worker or controller is in the zone %q", *zone)
			printDiagnostics(cmd, found)
		}
		return *zone, nil
	}
}

// completeFlag takes a flag's values from the project that the command line names, or that is in the working directory.
func completeFlag(cmd *cobra.Command, flag string, values func(*project.Project) []string) {
	_ = cmd.RegisterFlagCompletionFunc(
		flag,
		func(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if p, _ := project.Load(append(args, ".")[0]); p != nil {
				return command.Completions(values(p), prefix)
			}
			return command.Completions(nil, prefix)
		},
	)
}
