package invoker

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/invoker/internal/runtime/container"
)

// metrics take label values only from the catalog and from fixed lists, never from a call.
type metrics struct {
	calls, spilled, refusals, starts *prometheus.CounterVec
	revisionCalls                    *prometheus.CounterVec
	duration, wait, startDuration    *prometheus.HistogramVec

	load                        func() spec.Load
	containers                  *container.Runtime
	instances, memory, prepared *prometheus.Desc
	gauges                      map[*prometheus.Desc]func(spec.Load) float64
}

func newMetrics(worker string, load func() spec.Load, containers *container.Runtime) *metrics {
	own := prometheus.Labels{"worker": worker}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help, ConstLabels: own}, labels)
	}
	histogram := func(name, help string, labels ...string) *prometheus.HistogramVec {
		buckets := []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60}
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: name, Help: help, ConstLabels: own, Buckets: buckets,
		}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, own)
	}
	return &metrics{
		calls: counter("tappet_calls_total", "Calls that were sent to a function.", "function", "tag", "outcome"),
		revisionCalls: counter("tappet_revision_calls_total", "Calls that ran, by revision.",
			"function", "revision", "outcome"),
		spilled:  counter("tappet_spilled_calls_total", "Calls that ran past their first block.", "function", "tag"),
		refusals: counter("tappet_refusals_total", "Offers that were refused.", "function", "reason"),
		starts:   counter("tappet_cold_starts_total", "Starts of an instance.", "function", "outcome"),
		duration: histogram("tappet_call_duration_seconds",
			"From a call's arrival at the worker to the end of its reply.", "function"),
		wait: histogram("tappet_call_wait_seconds",
			"How long a call waited on the worker for a slot and an instance.", "function"),
		startDuration: histogram("tappet_cold_start_duration_seconds", "How long an instance took to start.", "function"),
		load:          load,
		instances:     gauge("tappet_instances", "Instances that are ready.", "function"),
		containers:    containers,
		memory: gauge("tappet_container_memory_bytes",
			"The memory that containers really take, under runc.", "function"),
		prepared: gauge("tappet_prepared_containers",
			"Containers that are created ahead, and wait for a cold start.", "function"),
		gauges: map[*prometheus.Desc]func(spec.Load) float64{
			gauge("tappet_running_calls", "Calls that hold a slot."): func(l spec.Load) float64 {
				return float64(l.Running)
			},
			gauge("tappet_queued_calls", "Calls that wait for a slot."): func(l spec.Load) float64 {
				return float64(l.Queued)
			},
			gauge("tappet_slots", "Calls that may run at once."): func(l spec.Load) float64 {
				return float64(l.Slots)
			},
			gauge("tappet_cpu_used_ratio", "The load that capacity_used is held to."): func(l spec.Load) float64 {
				return l.CPUPercent / 100
			},
			gauge("tappet_memory_reserved_bytes", "The stated memory of all instances."): func(l spec.Load) float64 {
				return float64(l.MemoryUsed)
			},
			gauge("tappet_memory_bytes", "The memory that instances may take."): func(l spec.Load) float64 {
				return float64(l.Memory)
			},
		},
	}
}

func (m *metrics) vectors() []*prometheus.MetricVec {
	return []*prometheus.MetricVec{
		m.calls.MetricVec, m.spilled.MetricVec, m.refusals.MetricVec, m.starts.MetricVec,
		m.duration.MetricVec, m.wait.MetricVec, m.startDuration.MetricVec, m.revisionCalls.MetricVec,
	}
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, vector := range m.vectors() {
		vector.Describe(out)
	}
	for desc := range m.gauges {
		out <- desc
	}
	out <- m.instances
	out <- m.memory
	out <- m.prepared
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	for _, vector := range m.vectors() {
		vector.Collect(out)
	}
	load := m.load()
	for desc, value := range m.gauges {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value(load))
	}
	for function, count := range load.Instances {
		out <- prometheus.MustNewConstMetric(m.instances, prometheus.GaugeValue, float64(count), function)
	}
	for function, bytes := range m.containers.MemoryUsed() {
		out <- prometheus.MustNewConstMetric(m.memory, prometheus.GaugeValue, float64(bytes), function)
	}
	for _, function := range m.containers.Prepared() {
		out <- prometheus.MustNewConstMetric(m.prepared, prometheus.GaugeValue, 1, function)
	}
}

func (m *metrics) ran(function, tag, outcome string, spilled bool, waited, took time.Duration) {
	m.calls.WithLabelValues(function, tag, outcome).Inc()
	m.wait.WithLabelValues(function).Observe(waited.Seconds())
	m.duration.WithLabelValues(function).Observe(took.Seconds())
	if spilled {
		m.spilled.WithLabelValues(function, tag).Inc()
	}
}

func (m *metrics) refused(function string, reason wire.Reason) {
	m.refusals.WithLabelValues(function, string(reason)).Inc()
}

func (m *metrics) started(function string, took time.Duration, err error) {
	if err != nil {
		m.starts.WithLabelValues(function, "failed").Inc()
		return
	}
	m.starts.WithLabelValues(function, "ok").Inc()
	m.startDuration.WithLabelValues(function).Observe(took.Seconds())
}

// forget drops the series of functions, tags and revisions that are gone.
func (m *metrics) forget(previous, next *view) {
	drop := func(label, value string) {
		for _, vector := range m.vectors() {
			vector.DeletePartialMatch(prometheus.Labels{label: value})
		}
	}
	for name, old := range previous.catalog.Functions {
		f, kept := next.catalog.Functions[name]
		if !kept {
			drop("function", name)
		} else if !f.SameRevision(old) {
			m.revisionCalls.DeletePartialMatch(prometheus.Labels{"function": name})
		}
	}
	for tag := range previous.tags {
		if !next.tags[tag] {
			drop("tag", tag)
		}
	}
}
