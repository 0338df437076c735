package proxy

import (
	"context"
	"sync/atomic"
	"time"

	"tappet/internal/pki"
	"tappet/internal/protocol/link"
	"tappet/internal/util/backoff"
)

// alarms is what a proxy reports for the status's problems. A report must not wait for a busy Envoy.
type alarms struct {
	shedding atomic.Pointer[string]
	serving  atomic.Pointer[pki.Expiry]
}

func (a *alarms) describe(report *link.Report) {
	if why := a.shedding.Load(); why != nil {
		report.Shedding = *why
	}
	if expiry := a.serving.Load(); expiry != nil {
		report.Certificates.Serving = *expiry
	}
}

func (s *supervisor) followShedding(ctx context.Context) {
	var last string
	for backoff.Sleep(ctx, time.Second) {
		why := s.envoy.Shedding(ctx)
		if why == last {
			continue
		}
		last = why
		s.alarms.shedding.Store(&why)
		s.Link.ReportNow()
		if why != "" {
			s.Log.Warn("Envoy is turning calls away", "reason", why)
		}
	}
}
