package rollout

import (
	"time"

	"tappet/internal/protocol/link"
)

// PullTimeout is how long the workers' phase waits for images. It is well within the time for which the workers that
// lose a function still serve it.
const PullTimeout = time.Minute

func (r *Rollout) waitsForPull(report *link.Report, now time.Time) bool {
	if !r.progress.awaitsPull(report) {
		return false
	}
	if r.pullingSince.IsZero() {
		r.pullingSince = now
	}
	return now.Sub(r.pullingSince) < PullTimeout
}

// awaitsPull reports whether the worker is pulling the image of a function that the generation newly gives it.
// If the gateways moved now, calls that other workers serve would wait for that, and might time out.
func (p *Progress) awaitsPull(report *link.Report) bool {
	served := p.ForGateways
	if served == nil || report == nil || report.Load == nil || served.workers[report.Profile.Label] == nil {
		return false
	}
	for function := range report.Load.Progress {
		_, wasDefined := served.Release.Functions[function]
		if wasDefined && !served.catalogFor(report).Has(function) && p.Generation.catalogFor(report).Has(function) {
			return true
		}
	}
	return false
}
