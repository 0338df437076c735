package simulate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/analysis/simulate/chains"
	"tappet/internal/scheduling/schedule"
	"tappet/internal/source"
	"tappet/internal/util/sorting"
)

// settingsFlags list the values to try of each setting.
type settingsFlags struct {
	ordering, removal, wait, prepare, placement, dispatch []string
	overdueAfter                                          []time.Duration
}

var settingsFlagNames = []string{"ordering", "removal", "wait", "prepare", "placement", "overdue-after", "dispatch"}

const maxOverdueValues = 20

var (
	waits      = []bool{false, true}
	dispatches = []chains.Dispatch{chains.Tappet, chains.Paper}
)

func (s *settingsFlags) add(cmd *cobra.Command) {
	list := func(into *[]string, name string, value any, known []string) {
		cmd.Flags().StringSliceVar(into, name, []string{fmt.Sprint(value)},
			"a `LIST` of "+strings.Join(known, ", ")+"; or all")
	}
	d := schedule.Default()
	list(&s.ordering, "ordering", d.Ordering, words(schedule.Orderings()))
	list(&s.removal, "removal", d.Removal, words(schedule.Removals()))
	list(&s.wait, "wait", d.Wait, words(waits))
	list(&s.prepare, "prepare", d.Prepare, words(schedule.Prepares()))
	list(&s.placement, "placement", d.Placement, words(schedule.Placements()))
	cmd.Flags().DurationSliceVar(&s.overdueAfter, "overdue-after",
		[]time.Duration{d.OverdueAfter}, "a `LIST` of waits after which a task goes before newer ones")
	list(&s.dispatch, "dispatch", chains.Tappet, words(dispatches))
}

// variants returns the two baselines, and then every combination of the lists.
func (s *settingsFlags) variants() ([]chains.Variant, error) {
	if len(s.overdueAfter) > maxOverdueValues {
		return nil, fmt.Errorf("--overdue-after takes at most %d values", maxOverdueValues)
	}
	c := &combinations{all: []chains.Variant{{}}}
	combine(c, choose(c, "dispatch", s.dispatch, dispatches), func(v *chains.Variant) *chains.Dispatch {
		return &v.Dispatch
	})
	combine(c, choose(c, "placement", s.placement, schedule.Placements()), func(v *chains.Variant) *schedule.Placement {
		return &v.Placement
	})
	combine(c, choose(c, "ordering", s.ordering, schedule.Orderings()), func(v *chains.Variant) *schedule.Ordering {
		return &v.Ordering
	})
	combine(c, choose(c, "removal", s.removal, schedule.Removals()), func(v *chains.Variant) *schedule.Removal {
		return &v.Removal
	})
	combine(c, choose(c, "wait", s.wait, waits), func(v *chains.Variant) *bool { return &v.Wait })
	combine(c, choose(c, "prepare", s.prepare, schedule.Prepares()), func(v *chains.Variant) *schedule.Prepare {
		return &v.Prepare
	})
	combine(c, s.overdueAfter, func(v *chains.Variant) *time.Duration { return &v.OverdueAfter })
	for _, v := range c.all {
		if err := v.Check(); err != nil {
			return nil, err
		}
	}
	return sorting.Distinct(append([]chains.Variant{
		chains.Baseline(), {Dispatch: chains.Tappet, Settings: schedule.Plain()},
	}, c.all...)), c.err
}

type combinations struct {
	all []chains.Variant
	err error
}

func combine[T any](c *combinations, values []T, field func(*chains.Variant) *T) {
	var all []chains.Variant
	for _, v := range c.all {
		for _, *field(&v) = range values {
			all = append(all, v)
		}
	}
	c.all = all
}

// choose returns the known values that a flag lists.
func choose[T comparable](c *combinations, flag string, given []string, known []T) (chosen []T) {
	if len(given) == 0 {
		given = []string{""}
	}
	for _, word := range given {
		word = strings.TrimSpace(word)
		if i := slices.Index(words(known), word); i >= 0 {
			chosen = append(chosen, known[i])
		} else if word == "all" {
			chosen = append(chosen, known...)
		} else if c.err == nil {
			c.err = fmt.Errorf("--%s does not take %.64q: %s",
				flag, word, source.SuggestOrList(word, append(words(known), "all")))
		}
	}
	return sorting.Distinct(chosen)
}

func words[T any](values []T) (all []string) {
	for _, value := range values {
		all = append(all, fmt.Sprint(value))
	}
	return all
}
