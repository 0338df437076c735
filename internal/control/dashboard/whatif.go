package dashboard

import (
	"fmt"
	"slices"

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
	DownGateways    []string `json:"down_gateways"`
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

// world is the system under a supposition, or as it is.
type world struct {
	moment
	conditions
	// entry is the zone of the gateways that calls come in by. With noGateway, none is left.
	entry     string
	noGateway bool
}

func (m moment) world(s supposition) world {
	w := world{moment: m, conditions: m.conditions()}
	mark(w.down, s.DownWorkers)
	mark(w.full, s.FullWorkers)
	mark(w.downControllers, s.DownControllers)
	var zones []string
	for _, gateway := range m.status.Gateways {
		if (gateway.Healthy || gateway.Serving) && !slices.Contains(s.DownGateways, gateway.Label) {
			zones = append(zones, gateway.Zone)
		}
	}
	w.noGateway = len(zones) == 0 && len(m.status.Gateways) > 0
	if w.entry = s.Zone; len(zones) > 0 && !slices.Contains(zones, s.Zone) {
		w.entry = slices.Min(zones)
	}
	if !m.keepsDeadInPlans {
		w.topology = without(m.topology, s)
	}
	return w
}

// without returns the topology that follows once the dead have been dropped. Plans then prefer other controllers.
func without(t policy.Topology, s supposition) policy.Topology {
	isDown := map[string]bool{}
	mark(isDown, s.DownWorkers)
	t.Workers = slices.DeleteFunc(slices.Clone(t.Workers), func(w policy.Worker) bool { return isDown[w.Label] })
	t.Controllers = slices.Clone(t.Controllers)
	for i, c := range t.Controllers {
		t.Controllers[i].Down = c.Down || slices.Contains(s.DownControllers, c.Label)
	}
	return t
}

func (m moment) suppose(s supposition) ([]comparison, error) {
	if len(s.Tags) > maxSupposedTags {
		return nil, api.Invalid(fmt.Errorf("ask about at most %d tags at once, not %d", maxSupposedTags, len(s.Tags)))
	}
	now, then := m.world(supposition{Zone: s.Zone}), m.world(s)
	comparisons := []comparison{}
	for _, tag := range s.Tags {
		if m.script.HasTag(tag) {
			comparisons = append(comparisons, comparison{tag, now.outcome(tag), then.outcome(tag)})
		}
	}
	return comparisons, nil
}

func mark(set map[string]bool, labels []string) {
	for _, label := range labels {
		set[label] = true
	}
}

func (w world) outcome(tag string) outcome {
	if w.noGateway {
		return outcome{Verdict: "fails"}
	}
	plan, c := w.plan(tag, w.entry), w.conditions
	round := func(accepts func(worker string) bool) []target {
		return targetsOf(plan.Candidates(policy.State{Down: c.downControllers, Accepts: func(o policy.Offer) bool {
			return !c.down[o.Worker] && accepts(o.Worker)
		}}))
	}
	if targets := round(func(label string) bool { return !c.full[label] && !c.failing[label] }); targets != nil {
		return outcome{"runs", targets}
	}
	queues := spec.MayWait(w.release.Settings.Wait, w.release.Settings.Queue)
	targets := round(func(label string) bool { return queues || !c.full[label] })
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
