package control

import (
	"context"
	"maps"
	"slices"
	"time"

	"tappet/discovery"
	"tappet/internal/control/snapshot"
	"tappet/internal/store"
	"tappet/internal/util/backoff"
)

// maxAbsentControllers bounds the controllers that are remembered although they have gone,
// as they pile up where each process has a new label.
const maxAbsentControllers = 50

// rememberControllers keeps each controller's zone in the store, since it still counts while that is down.
// It returns when ctx ends.
func (p *Plane) rememberControllers(ctx context.Context) {
	if p.options.Supervised {
		return
	}
	failed := false
	for backoff.Sleep(ctx, saveEvery) {
		latest := p.loop.Snapshot()
		if latest.Target == nil || latest.Topology.Stale {
			continue
		}
		add := unrecordedControllers(latest)
		drop := surplusControllers(latest)
		if len(add)+len(drop) == 0 {
			continue
		}
		markCtx, cancel := context.WithTimeout(ctx, 2*time.Second)
		err := p.options.Store.Mark(markCtx, func(marks *store.Marks) {
			maps.Copy(marks.ControllerZones, add)
			for _, label := range drop {
				delete(marks.ControllerZones, label)
			}
		})
		cancel()
		if err != nil && !failed && ctx.Err() == nil {
			p.options.Log.Error("cannot keep the controllers' zones in the store", "error", err)
		}
		failed = err != nil
	}
}

func unrecordedControllers(latest *snapshot.Snapshot) map[string]string {
	zones := map[string]string{}
	for _, c := range latest.Topology.Controllers {
		if zone, recorded := latest.Stored.Marks.ControllerZones[c.Label]; c.Healthy && (!recorded || zone != c.Zone) {
			zones[c.Label] = c.Zone
		}
	}
	return zones
}

// surplusControllers returns the absent controllers past the bound.
// It spares any that a plan or an operator depends on:
// one that the script names, one that is drained, and the last of a zone.
func surplusControllers(latest *snapshot.Snapshot) (labels []string) {
	inZone := map[string]int{}
	var absent []discovery.Member
	for _, c := range latest.Topology.Controllers {
		inZone[c.Zone]++
		if c.Address == "" {
			absent = append(absent, c)
		}
	}
	for _, c := range absent {
		if len(absent)-len(labels) <= maxAbsentControllers {
			break
		}
		if inZone[c.Zone] > 1 && !latest.Target.Release.Parsed.NamesController(c.Label) &&
			!slices.Contains(latest.Stored.Marks.DrainedControllers, c.Label) {
			inZone[c.Zone]--
			labels = append(labels, c.Label)
		}
	}
	return labels
}
