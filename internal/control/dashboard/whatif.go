package dashboard

import (
	"fmt"

	"tappet/internal/control/api"
	"tappet/internal/spec"
	"tappet/policy"
)

const maxSupposedTags = 100

// supposition adds failures to those that there are.
// A label that nobody has is no error, since its member may just have left.
type supposition struct {
	Tags []string `json:"tags"`
	// Zone is the gateway's.
	Zone            string   `json:"zone"`
	DownWorkers     []string `json:"down_workers"`
	FullWorkers     []string `json:"full_workers"`
	DownControllers []string `json:"down_controllers"`
}

type comparison struct {
	Tag  string  `json:"tag"`
	Now  outcome `json:"now"`
	Then outcome `json:"then"`
}

// outcome is where a call may go: at once if it "runs", to a queue if it "waits", and nowhere if it "fails".
type outcome struct {
	Verdict string   `json:"verdict"`
	Targets []target `json:"targets,omitempty"`
}

// conditions hold labels. A failing worker fails its check but is still heard, so only waiting calls try it.
type conditions struct{ down, failing, full, downControllers map[string]bool }

func (m moment) conditions() conditions {
	c := conditions{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, w := range m.status.Workers {
		c.down[w.Label], c.failing[w.Label] = !w.Healthy && !w.Connected, !w.Healthy
	}
	for _, controller := range m.status.Controllers {
		c.downControllers[controller.Label] = !controller.Healthy && !controller.Connected
	}
	return c
}

func (m moment) suppose(s supposition) ([]comparison, error) {
	if len(s.Tags) > maxSupposedTags {
		return nil, api.Invalid(fmt.Errorf("ask about at most %d tags at once, not %d", maxSupposedTags, len(s.Tags)))
	}
	now, then := m.conditions(), m.conditions()
	mark(then.down, s.DownWorkers)
	mark(then.full, s.FullWorkers)
	mark(then.downControllers, s.DownControllers)
	comparisons := []comparison{}
	for _, tag := range s.Tags {
		if m.script.HasTag(tag) {
			plan := m.plan(tag, s.Zone)
			comparisons = append(comparisons, comparison{tag, m.outcome(plan, now), m.outcome(plan, then)})
		}
	}
	return comparisons, nil
}

func mark(set map[string]bool, labels []string) {
	for _, label := range labels {
		set[label] = true
	}
}

func (m moment) outcome(plan policy.Plan, c conditions) outcome {
	round := func(accepts func(worker string) bool) []target {
		return targetsOf(plan.Candidates(policy.State{Down: c.downControllers, Accepts: func(o policy.Offer) bool {
			return !c.down[o.Worker] && accepts(o.Worker)
		}}))
	}
	if targets := round(func(w string) bool { return !c.full[w] && !c.failing[w] }); targets != nil {
		return outcome{"runs", targets}
	}
	queues := spec.MayWait(m.release.Settings.Wait, m.release.Settings.Queue)
	targets := round(func(w string) bool { return queues || !c.full[w] })
	for _, t := range targets {
		if c.full[t.Worker] {
			return outcome{"waits", targets}
		}
	}
	if targets != nil {
		return outcome{"runs", targets}
	}
	return outcome{Verdict: "fails"}
}
