package diff

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"tappet/internal/analysis/proof"
)

// Lines says it all in plain words, with long lists cut short.
func (r Report) Lines() (lines []string) {
	if r.Same {
		return []string{"no change"}
	}
	for _, tag := range r.Tags {
		for _, text := range tag.phrases() {
			lines = append(lines, fmt.Sprintf("tag %s: %s", tag.Tag, text))
		}
	}
	section := func(what string, changes []Change) {
		for _, c := range changes {
			lines = append(lines, fmt.Sprintf("%s %s: %s", what, c.Name, c.phrase()))
		}
	}
	section("worker", r.Workers)
	section("controller", r.Controllers)
	section("function", r.Functions)
	section("trigger", r.Triggers)
	if len(r.Settings) > 0 {
		lines = append(lines, "settings: changed "+proof.List(r.Settings))
	}
	section("invariant", r.Invariants)
	for _, breach := range r.Breaches {
		lines = append(lines, "invariant "+breach.String())
	}
	return lines
}

func (c Change) phrase() string {
	text := strings.TrimSpace(c.Kind + " " + english.WordSeries(c.Keys, "and"))
	if c.Retagged != nil {
		text += fmt.Sprintf("; from %s to %s", cmp.Or(c.Retagged[0], "any tag"), cmp.Or(c.Retagged[1], "any tag"))
	}
	return text
}

func (c TagChange) phrases() (phrases []string) {
	if c.Kind != changed {
		phrases = append(phrases, c.Kind)
	}
	say := func(verb, what string, names []string) {
		if len(names) > 0 {
			phrases = append(phrases, fmt.Sprintf("%s %s %s", verb, english.PluralWord(len(names), what, ""), proof.List(names)))
		}
	}
	reach := func(verb string, r Reach) {
		say(verb, "zone", r.Zones)
		say(verb, "worker", r.Workers)
		say(verb, "controller", r.Controllers)
	}
	reach("gains", c.Gained)
	reach("loses", c.Lost)
	switch {
	case c.Order == nil:
	case len(c.Order[0])+len(c.Order[1]) > 200:
		phrases = append(phrases, "order changes")
	default:
		phrases = append(phrases,
			fmt.Sprintf("order changes from %s to %s", cmp.Or(c.Order[0], "none"), cmp.Or(c.Order[1], "none")))
	}
	say("conditions change on", "worker", c.Terms)
	say("controllers change on the way to", "worker", c.Ways)
	return phrases
}
