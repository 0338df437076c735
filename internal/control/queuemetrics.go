package control

import (
	"cmp"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"tappet/internal/protocol/queued"
	"tappet/internal/spec"
)

func queueDesc(name, help string, more ...string) *prometheus.Desc {
	return prometheus.NewDesc("tappet_queue_"+name, help, slices.Concat(memberLabels, more), nil)
}

var (
	queueCallsDesc  = queueDesc("calls", "Asynchronous calls that have not ended.", "state")
	queueEndedDesc  = queueDesc("ended_total", "Asynchronous calls that the gateway has brought to an end.", "state")
	queueOldestDesc = queueDesc("oldest_seconds", "How long the call that has been due for longest has waited.")
	queueBytesDesc  = queueDesc("bytes", "What the queue takes on disk.")
	queueLimitDesc  = queueDesc("limit_bytes", "The size at which the queue refuses calls.")
)

func describeQueues(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{queueCallsDesc, queueEndedDesc, queueOldestDesc, queueBytesDesc, queueLimitDesc} {
		out <- desc
	}
}

// collectQueue gives zeros for a gateway that has not needed its queue.
func collectQueue(out chan<- prometheus.Metric, queue *spec.QueueStatus, labels []string) {
	queue = cmp.Or(queue, &spec.QueueStatus{})
	gauge := func(desc *prometheus.Desc, value float64, more ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, slices.Concat(labels, more)...)
	}
	gauge(queueCallsDesc, float64(queue.Queued), string(queued.Queued))
	gauge(queueCallsDesc, float64(queue.Running), string(queued.Running))
	gauge(queueOldestDesc, queue.Oldest.Seconds())
	gauge(queueBytesDesc, float64(queue.Bytes))
	gauge(queueLimitDesc, float64(queue.Limit))
	for _, state := range queued.States {
		if state.IsFinal() {
			out <- prometheus.MustNewConstMetric(queueEndedDesc, prometheus.CounterValue, float64(queue.Ended[string(state)]),
				append(slices.Clip(labels), string(state))...)
		}
	}
}
