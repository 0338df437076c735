package size

import (
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/scheduling/scale"
)

// TargetFlags are the flags that state a latency target and the rule that sizes for it.
type TargetFlags struct {
	target scale.Target
	rule   string
}

// Add adds the flags, with a default for --wait.
func (t *TargetFlags) Add(cmd *cobra.Command, wait time.Duration) {
	flags := cmd.Flags()
	flags.DurationVar(&t.target.Wait, "wait", wait, "a call should start within `D`")
	flags.DurationVar(&t.target.Deadline, "deadline", 0, "a call should end within `D`")
	flags.Float64Var(&t.target.Percentile, "percentile", 95, "`P` in a hundred calls should meet the target")
	flags.StringVar(&t.rule, "rule", "exact", "size by the `RULE` exact or paper")
}

// Parse returns what the flags say, or a usage error.
func (t *TargetFlags) Parse(cmd *cobra.Command) (scale.Target, scale.Rule, error) {
	target := t.target
	rule, known := map[string]scale.Rule{"exact": scale.Exact, "paper": scale.Paper}[t.rule]
	if !known {
		return target, rule, command.Usagef("--rule takes exact or paper, found %q", t.rule)
	}
	if cmd.Flags().Changed("deadline") {
		if cmd.Flags().Changed("wait") {
			return target, rule, command.Usagef("--wait and --deadline exclude each other")
		}
		if target.Deadline <= 0 {
			return target, rule, command.Usagef("--deadline must be above zero, found %v", target.Deadline)
		}
		target.Wait = 0
	}
	if err := target.Check(); err != nil {
		return target, rule, command.Usagef("%w", err)
	}
	return target, rule, nil
}
