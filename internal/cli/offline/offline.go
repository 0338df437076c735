// Package offline holds the commands that work on a script or a project with nothing running.
//
// Results go to standard output. Diagnostics go to standard error, unless they are part of a JSON report.
package offline

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/project"
	"tappet/internal/source"
)

// Commands returns check, fmt, explain and xds.
func Commands() []*cobra.Command {
	return []*cobra.Command{checkCommand(), fmtCommand(), explainCommand(), xdsCommand()}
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

// zoneFlag adds --zone, and returns a function that checks its value against a project.
func zoneFlag(cmd *cobra.Command) func(*project.Project) (string, error) {
	zone := cmd.Flags().String("zone", "", "the `ZONE` of the gateway that the call arrives at")
	return func(p *project.Project) (string, error) {
		if *zone == "" {
			return "", nil
		}
		if err := source.CheckLabel(*zone); err != nil {
			return "", command.Usagef("the zone %q %v", *zone, err)
		}
		var zones []string
		for _, member := range slices.Concat(p.Workers, p.Controllers) {
			zones = append(zones, member.Zone)
		}
		// A gateway may well be alone in its zone, so this is no error.
		if !slices.Contains(zones, *zone) {
			var found source.Diagnostics
			found.Warnf(source.Pos{File: "--zone"}, source.Suggest(*zone, zones), "no worker or controller is in the zone %q", *zone)
			printDiagnostics(cmd, found)
		}
		return *zone, nil
	}
}
