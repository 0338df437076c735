package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// List names a few, and counts the rest.
func List(names []string) string {
	const shown = 6
	if len(names) > shown+1 {
		names = append(slices.Clone(names[:shown]), fmt.Sprintf("%d others", len(names)-shown))
	}
	return english.WordSeries(names, "and")
}

func (c Call) String() string {
	switch {
	case c.After != "":
		return fmt.Sprintf("a call to %s that follows one to %s, tagged %s,", c.Function, c.After, c.Tag)
	case c.Chain != "":
		return fmt.Sprintf("the step %s of the chain %s, tagged %s,", c.Function, c.Chain, c.Tag)
	case c.Function == "":
		return "a call tagged " + c.Tag
	case c.Tag == "":
		return "a call to " + c.Function
	}
	return fmt.Sprintf("a call to %s tagged %s", c.Function, c.Tag)
}

func (s *System) tell(event Event) string {
	var facts []string
	state := func(prefix string, labels []string, suffix string) {
		if len(labels) > 0 {
			facts = append(facts, prefix+List(labels)+suffix)
		}
	}
	state("", event.Full, " full")
	state("", event.DownControllers, " down")
	state("", event.DrainedControllers, " drained")
	for _, worker := range sortedKeys(event.Loads) {
		state(worker+" ", event.Loads[worker].facts(), "")
	}
	if event.GatewayZone != "" {
		facts = append(facts, "the gateway in "+event.GatewayZone)
	}
	return fmt.Sprintf("%s, %s can run on %s", circumstances(facts),
		event.Call, s.destination(event.Worker, event.Controller))
}

func circumstances(facts []string) string {
	if len(facts) == 0 {
		return "with nothing full or down"
	}
	return "with " + strings.Join(facts, ", and ")
}

func (l Load) facts() (facts []string) {
	if len(l.Running) > 0 {
		facts = append(facts, "running "+List(l.Running))
	}
	if l.Calls > len(l.Running)+len(l.Spent) {
		facts = append(facts, "at "+english.Plural(l.Calls, "call", ""))
	}
	if l.CPU > 0 {
		facts = append(facts, fmt.Sprintf("at %g%% CPU", l.CPU))
	}
	if l.Cost > 0 {
		facts = append(facts, fmt.Sprintf("at a cost of %g ms", l.Cost))
	}
	if len(l.Spent) > 0 {
		facts = append(facts, "out of share for "+List(l.Spent))
	}
	return facts
}

func (s *System) destination(worker, controller string) string {
	where := func(label, zone string) string {
		if zone != "" {
			zone = "zone " + zone
		}
		return fmt.Sprintf("%s (%s)", label, cmp.Or(zone, "no zone"))
	}
	text := where(worker, s.workers[worker].Zone)
	if controller != "" {
		text += " through " + where(controller, s.controllers[controller].Zone)
	}
	return text
}
