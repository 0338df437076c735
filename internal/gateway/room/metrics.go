package room

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

type metrics struct {
	waits   *prometheus.HistogramVec
	tickets prometheus.Counter
}

func newMetrics() *metrics {
	m := &metrics{
		waits: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "tappet_room_wait_seconds",
			Help:    "How long calls stayed in the waiting room, by how they left it.",
			Buckets: []float64{0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300},
		}, []string{"outcome"}),
		tickets: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "tappet_room_tickets_total", Help: "Tickets that the waiting room has sent to workers.",
		}),
	}
	for _, o := range outcomes {
		m.waits.WithLabelValues(string(o))
	}
	return m
}

func (m *metrics) left(c *call) {
	m.waits.WithLabelValues(string(c.verdict.outcome)).Observe(time.Since(c.arrived).Seconds())
}

// Collectors returns the room's metrics.
func (r *Room) Collectors() []prometheus.Collector {
	calls := prometheus.GaugeOpts{Name: "tappet_room_calls", Help: "Calls in the waiting room."}
	bytes := prometheus.GaugeOpts{Name: "tappet_room_bytes", Help: "Estimated memory of waiting calls in Envoy."}
	return []prometheus.Collector{
		r.metrics.waits,
		r.metrics.tickets,
		prometheus.NewGaugeFunc(calls, func() float64 { return float64(r.Waiting()) }),
		prometheus.NewGaugeFunc(bytes, func() float64 {
			r.mu.Lock()
			defer r.mu.Unlock()
			return float64(r.bytes)
		}),
	}
}
