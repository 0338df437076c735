package proof

import (
	"fmt"
	"slices"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

// Case is one request in one situation, and what must come of it.
type Case struct {
	Name, Tag, Function, GatewayZone string
	Full, Down, Drained              spec.Places
	Loads                            map[string]Load

	// Every place that the call may get to must be among each of RunsOn, RunsIn and Through that is not empty.
	RunsOn          spec.Places
	RunsIn, Through []string
	// Fails is the code of the error that is expected, if any.
	Fails string
}

// Outcome says whether a case passed, and what happened if it did not.
type Outcome struct {
	Name    string `json:"name"`
	Passed  bool   `json:"passed"`
	Problem string `json:"problem,omitempty"`
}

// Try runs a case through the reference interpreter. Of a chain, every step must do as expected.
func (s *System) Try(c Case) Outcome {
	problem := s.problem(c)
	return Outcome{c.Name, problem == "", problem}
}

func (s *System) problem(c Case) string {
	at := Situation{GatewayZone: c.GatewayZone, Loads: c.Loads}
	at.Full, _ = s.among(c.Full)
	at.DownWorkers, at.DownControllers = s.among(c.Down)
	at.DrainedWorkers, at.DrainedControllers = s.among(c.Drained)
	calls, refusal := s.calls(c.Function, c.Tag)
	subject := Call{Tag: c.Tag, Function: c.Function}
	if refusal == "" && c.GatewayZone != "" && s.Closing(c.GatewayZone, c.Function, c.Tag) != "" {
		calls = nil
		refusal = wire.Forbidden.Code
	}
	stray := ""
	for _, call := range calls {
		offers := s.Candidates(call, at)
		if len(offers) == 0 {
			subject = call
			refusal = wire.NoWorker.Code
			break
		}
		for _, o := range offers {
			w := *s.workers[o.Worker]
			if stray == "" && (c.Fails != "" || !c.RunsOn.Empty() && !c.RunsOn.HasWorker(w.Profile) ||
				len(c.RunsIn) > 0 && !slices.Contains(c.RunsIn, w.Zone) || len(c.Through) > 0 && !slices.Contains(c.Through,
				o.Controller)) {
				stray = fmt.Sprintf("%s can run on %s", call, s.destination(o.Worker, o.Controller))
			}
		}
	}
	switch refusal {
	case "":
		return stray
	case c.Fails:
		return ""
	}
	return fmt.Sprintf("%s gets %s", subject, refusal)
}

// Closing names the invariant for which a gateway in the zone refuses a call, or is empty. Either name may be empty.
func (s *System) Closing(gatewayZone, function, tag string) string {
	placed, _ := s.place(tag)
	return spec.ClosuresAt(gatewayZone, s.Invariants, s.Functions).Closing(function, placed)
}

func (s *System) among(places spec.Places) (workers, controllers []string) {
	for _, w := range s.Workers {
		if places.HasWorker(w.Profile) {
			workers = append(workers, w.Label)
		}
	}
	for _, c := range s.Controllers {
		if places.HasController(c.Profile) {
			controllers = append(controllers, c.Label)
		}
	}
	return workers, controllers
}
