package offline

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"tappet/internal/analysis/proof"
	"tappet/internal/cli/command"
	"tappet/internal/project"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/policy"
)

// explanation is where calls with one tag may run.
type explanation struct {
	Tag string `json:"tag"`
	// Pinned names the functions that always carry the tag.
	Pinned []string `json:"pinned_functions,omitempty"`
	// Sticky has the sticky functions that are pinned to the tag, and the unpinned ones whose keys count in it.
	Sticky []stickyFunction `json:"sticky_functions,omitempty"`
	policy.Plan
	// Followup is what happens after the tag's own offers: "default" or "fail".
	Followup string   `json:"followup"`
	Now      *outlook `json:"now,omitempty"`
	// LeftOut is the members that the tag selects, and that an invariant bars.
	LeftOut []proof.Exclusion `json:"left_out,omitempty"`
	// ForbiddenBy is the invariant for which a gateway in the zone that was asked about refuses the tag.
	ForbiddenBy string `json:"forbidden_by,omitempty"`
}

type stickyFunction struct {
	Function string      `json:"function"`
	Key      spec.Sticky `json:"key"`
	// Unused says that the tag leaves no choice to the platform strategy.
	Unused bool `json:"unused,omitempty"`
}

func (f stickyFunction) String() string {
	if f.Unused {
		return fmt.Sprintf("sticky function %s: %s does nothing, since platform has no choice here", f.Function, f.Key)
	}
	return fmt.Sprintf("sticky function %s: platform goes by %s, or without it by the function's name", f.Function, f.Key)
}

// stickyIn takes the names of the sticky functions.
func stickyIn(s *proof.System, tag string, names []string) (found []stickyFunction) {
	hashes := s.Parsed.ChoosesBy(tag, policy.Platform)
	for _, name := range names {
		if f := s.Functions[name]; f.Tag == tag || f.Tag == "" && hashes {
			found = append(found, stickyFunction{name, f.Sticky, !hashes})
		}
	}
	return found
}

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [DIR]",
		Short: "Show the workers that a tag's calls are offered to, in order",
		Long: `Show the workers that a tag's calls are offered to, in order.

With --live, the workers are those of a running system, and each offer is marked with its worker's state now.
The script is then the one that is served, unless DIR names another.`,
		Args: cobra.MaximumNArgs(1),
	}
	tag := cmd.Flags().String("tag", "", "explain this `TAG` alone")
	completeFlag(cmd, "tag", func(p *project.Project) []string { return p.Script.Tags() })
	zone := zoneFlag(cmd)
	live := addLiveFlags(cmd)
	asJSON := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && !live.asked() {
			return command.Usagef("name a project, or give --live")
		}
		subject, err := live.subject(args, *asJSON)
		if err != nil {
			return err
		}
		gatewayZone, err := zone(subject.Site)
		if err != nil {
			return err
		}
		tags := subject.Parsed.Tags()
		if cmd.Flags().Changed("tag") {
			if !subject.Parsed.HasTag(*tag) {
				return fmt.Errorf("the script has no tag %q\n  %s", *tag, source.SuggestOrList(*tag, tags))
			}
			tags = []string{*tag}
		}
		now := liveStateOf(subject.status)
		explanations := explain(subject.System, tags, gatewayZone, now)
		if *asJSON {
			return command.PrintJSON(cmd.OutOrStdout(), map[string]any{"tags": explanations})
		}
		_, err = io.WriteString(cmd.OutOrStdout(), outline(explanations, now))
		return err
	}
	return cmd
}

func explain(s *proof.System, tags []string, gatewayZone string, now *liveState) []explanation {
	pinned := map[string][]string{}
	var sticky []string
	for _, name := range slices.Sorted(maps.Keys(s.Functions)) {
		tag := s.Functions[name].Tag
		pinned[tag] = append(pinned[tag], name)
		if !s.Functions[name].Sticky.IsZero() {
			sticky = append(sticky, name)
		}
	}
	topology := now.planned(s.Topology)
	var all []explanation
	for _, tag := range tags {
		e := explanation{Tag: tag, Pinned: pinned[tag], Plan: s.Parsed.Plan(tag, &topology, gatewayZone), Followup: "fail"}
		if len(e.Stages) > 1 {
			e.Followup = policy.DefaultTag
		}
		e.Sticky = stickyIn(s, tag, sticky)
		e.LeftOut = s.Exclusions(tag)
		if gatewayZone != "" {
			e.ForbiddenBy = s.Closing(gatewayZone, "", tag)
		}
		if now != nil && e.ForbiddenBy == "" {
			e.Now = now.of(e.Plan)
		}
		all = append(all, e)
	}
	return all
}
