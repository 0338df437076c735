package remote

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/analysis/proof"
	"tappet/internal/cli/command"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
)

// names lists the names of one kind, such as workers or functions, in a running system.
type names func(*proof.System) []string

func functions(s *proof.System) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(s.Functions)), func(name string) bool {
		return name == spec.AnyFunction
	})
}

func tags(s *proof.System) []string        { return s.Parsed.Tags() }
func workers(s *proof.System) []string     { return labels(topologies.Profiles(s.Workers)) }
func controllers(s *proof.System) []string { return labels(topologies.Profiles(s.Controllers)) }
func members(s *proof.System) []string     { return slices.Concat(workers(s), controllers(s)) }
func drainable(s *proof.System) []string   { return slices.Concat(workers(s), controllers(s), zones(s)) }

func zones(s *proof.System) []string { return topologies.Zones(s.Site) }

func labels(members []spec.Profile) (all []string) {
	for _, m := range members {
		all = append(all, m.Label)
	}
	return all
}

// completed lets a shell complete the commands' names of things, by asking the control plane.
func completed(commands []*cobra.Command) []*cobra.Command {
	arguments := map[string]names{
		"invoke":  functions,
		"logs":    functions,
		"restart": functions,
		"drain":   drainable,
		"undrain": drainable,
		"forget":  members,
	}
	for _, cmd := range commands {
		if list := arguments[cmd.Name()]; list != nil {
			cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
				if len(args) > 0 {
					return command.Completions(nil, prefix)
				}
				return list.complete(cmd, args, prefix)
			}
		}
		for flag, list := range map[string]names{
			"tag": tags, "function": functions, "worker": workers, "controller": controllers, "zone": zones,
		} {
			if cmd.Flags().Lookup(flag) != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag, list.complete)
			}
		}
	}
	return commands
}

// complete offers nothing, rather than an error, if the control plane does not answer at once.
func (list names) complete(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	value := func(name string) string { return cmd.Flags().Lookup(name).Value.String() }
	flags := Flags{address: value("admin"), tokenFile: value("token-file"), ca: value("ca"), context: value("context")}
	if client, err := flags.Client(); err == nil {
		if live, _, err := Live(ctx, client); err == nil {
			return command.Completions(list(live), prefix)
		}
	}
	return command.Completions(nil, prefix)
}
