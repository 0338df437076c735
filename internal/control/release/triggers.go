package release

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"tappet/internal/scheduling/calendar"
	"tappet/internal/spec"
	"tappet/policy"
)

func checkTriggers(script *policy.Script, content spec.Content) (problems []error) {
	if len(content.Triggers) > spec.MaxTriggers {
		return []error{fmt.Errorf("there may be at most %d triggers", spec.MaxTriggers)}
	}
	for _, name := range slices.Sorted(maps.Keys(content.Triggers)) {
		t := content.Triggers[name]
		err := cmp.Or(spec.CheckTriggerName(name), t.Check(), t.CheckIn(content))
		if err == nil && t.Tag != "" && !script.HasTag(t.Tag) {
			err = fmt.Errorf("the script has no tag %q", t.Tag)
		}
		if err == nil && t.Schedule != "" {
			_, err = calendar.Parse(t.Schedule, t.Timezone)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("trigger %.70q: %w", name, err))
		}
	}
	return problems
}

// QueueConfig returns what a gateway's queue needs, with the triggers that runs is true of.
func (r *Prepared) QueueConfig(runs func(spec.Trigger) bool) *spec.QueueConfig {
	triggers := maps.Clone(r.Triggers)
	maps.DeleteFunc(triggers, func(_ string, t spec.Trigger) bool { return !runs(t) })
	return &spec.QueueConfig{Triggers: triggers, Callbacks: r.Settings.Gateway.Callbacks}
}
