package offline

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/project"
	"tappet/internal/source"
	"tappet/policy"
)

// explanation is where calls with one tag may run.
type explanation struct {
	Tag string `json:"tag"`
	// Pinned names the functions that always carry the tag.
	Pinned []string `json:"pinned_functions,omitempty"`
	policy.Plan
	// Followup is what happens after the tag's own offers: "default" or "fail".
	Followup string `json:"followup"`
}

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain DIR",
		Short: "Show the workers that a tag's calls are offered to, in order",
		Args:  cobra.ExactArgs(1),
	}
	tag := cmd.Flags().String("tag", "", "explain this `TAG` alone")
	zone, asJSON := zoneFlag(cmd), command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := load(cmd, args[0], *asJSON)
		if err != nil {
			return err
		}
		gatewayZone, err := zone(p)
		if err != nil {
			return err
		}
		tags := p.Script.Tags()
		if cmd.Flags().Changed("tag") {
			if !p.Script.HasTag(*tag) {
				return fmt.Errorf("the script has no tag %q\n  %s", *tag, source.SuggestOrList(*tag, tags))
			}
			tags = []string{*tag}
		}
		explanations := explain(p, tags, gatewayZone)
		if *asJSON {
			return command.PrintJSON(cmd.OutOrStdout(), map[string]any{"tags": explanations})
		}
		_, err = io.WriteString(cmd.OutOrStdout(), outline(explanations))
		return err
	}
	return cmd
}

func explain(p *project.Project, tags []string, gatewayZone string) []explanation {
	pinned := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(p.Functions)) {
		tag := p.Functions[name].Tag
		pinned[tag] = append(pinned[tag], name)
	}
	topology := p.Topology()
	var all []explanation
	for _, tag := range tags {
		e := explanation{tag, pinned[tag], p.Script.Plan(tag, &topology, gatewayZone), "fail"}
		if len(e.Stages) > 1 {
			e.Followup = policy.DefaultTag
		}
		all = append(all, e)
	}
	return all
}
