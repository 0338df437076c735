package control

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"tappet/internal/analysis/proof"
	"tappet/internal/control/allocate"
	"tappet/internal/pki"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
)

type metrics struct {
	status   func() admin.Status
	failures *prometheus.CounterVec
	rollouts prometheus.Histogram
}

var (
	versionDesc = prometheus.NewDesc("tappet_policy_version", "The version that this control plane serves.", nil, nil)
	staleDesc   = prometheus.NewDesc("tappet_discovery_stale",
		"1 while the last good topology is served in place of a fresh one.", nil, nil)
	problemsDesc = prometheus.NewDesc("tappet_problems", "Problems that the status lists.", nil, nil)
	problemDesc  = prometheus.NewDesc("tappet_problem",
		"Problems that the status lists, by kind and by what they are about.", []string{"kind", "subject"}, nil)
	memberLabels     = []string{"role", "label", "zone", "address"}
	proxyVersionDesc = prometheus.NewDesc("tappet_proxy_version",
		"The version that a connected proxy holds.", memberLabels, nil)
	rejectedDesc = prometheus.NewDesc("tappet_proxy_rejected",
		"1 while a proxy refuses what it was last sent.", memberLabels, nil)
	healthyDesc = prometheus.NewDesc("tappet_member_healthy",
		"1 while a worker, controller or gateway is healthy.", memberLabels, nil)
	waitingDesc = prometheus.NewDesc("tappet_waiting_calls",
		"Calls in a gateway's waiting room, as it last reported.", memberLabels, nil)
	expiryDesc = prometheus.NewDesc("tappet_certificate_expiry_timestamp_seconds",
		"When a certificate that a role depends on ends.", []string{"role", "label", "zone", "address", "certificate"}, nil)
	buildDesc = prometheus.NewDesc("tappet_member_info",
		"The release of Tappet that a role runs.", []string{"role", "label", "zone", "address", "version"}, nil)
	brokenDesc = prometheus.NewDesc("tappet_invariant_broken",
		"1 while an invariant is broken on the live topology.", []string{"invariant"}, nil)
	unprovedDesc = prometheus.NewDesc("tappet_invariant_unknown",
		"1 while an invariant can be neither proved nor shown broken.", []string{"invariant"}, nil)
)

// functionGauges give nil for a function that has no such figure.
var functionGauges = map[*prometheus.Desc]func(allocate.Function) *float64{
	functionDesc("arrival_rate", "Calls a second that it is sized for."): func(f allocate.Function) *float64 {
		return f.Rate
	},
	functionDesc("slo_met_ratio", "Recent calls that were within its SLO."): func(f allocate.Function) *float64 {
		return f.Met
	},
	functionDesc("instances_wanted", "Instances that its load needs."): func(f allocate.Function) *float64 {
		return new(float64(f.Wanted))
	},
	functionDesc("instances_granted", "Instances that it is given."): func(f allocate.Function) *float64 {
		return new(float64(f.Granted))
	},
	functionDesc("share_cores", "Its fair share of CPU."): func(f allocate.Function) *float64 {
		return &f.ShareCPU
	},
	functionDesc("share_bytes", "Its fair share of memory."): func(f allocate.Function) *float64 {
		return new(float64(f.ShareMemory))
	},
	functionDesc("granted_cores", "The CPU of the instances that it is given."): func(f allocate.Function) *float64 {
		return &f.CPU
	},
}

func functionDesc(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("tappet_function_"+name, help, []string{"function", "tenant"}, nil)
}

func newMetrics(status func() admin.Status) *metrics {
	return &metrics{
		status: status,
		failures: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "tappet_gateway_errors_total", Help: "Errors that a proxy itself gave a caller.",
		}, []string{"tag", "code"}),
		rollouts: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "tappet_rollout_duration_seconds", Help: "How long a change took to reach every gateway.",
		}),
	}
}

func (m *metrics) failed(tag, code string) { m.failures.WithLabelValues(tag, code).Inc() }

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	m.failures.Describe(out)
	m.rollouts.Describe(out)
	for _, desc := range []*prometheus.Desc{
		versionDesc, staleDesc, problemsDesc, problemDesc, expiryDesc, buildDesc,
		proxyVersionDesc, rejectedDesc, healthyDesc, waitingDesc, brokenDesc, unprovedDesc,
	} {
		out <- desc
	}
	for desc := range functionGauges {
		out <- desc
	}
	describeQueues(out)
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.failures.Collect(out)
	m.rollouts.Collect(out)
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	status := m.status()
	gauge(versionDesc, int(status.Version))
	gauge(staleDesc, count(status.Stale))
	gauge(problemsDesc, len(status.Problems))
	for problem, n := range countProblems(status) {
		gauge(problemDesc, n, string(problem.Kind), problem.Subject)
	}
	for _, i := range status.Invariants {
		gauge(brokenDesc, count(i.Verdict == proof.Broken), i.Name)
		gauge(unprovedDesc, count(i.Verdict == proof.Unknown), i.Name)
	}
	for _, f := range status.Functions {
		for desc, of := range functionGauges {
			if value := of(f); value != nil {
				out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, *value, f.Name, f.Tenant)
			}
		}
	}
	for _, plane := range status.ControlPlanes {
		collectProcess(out, plane.Process, string(spec.RoleControl), plane.Label, plane.Zone, plane.Address)
	}
	for role, member := range status.Members() {
		labels := []string{role, member.Label, member.Zone, member.Address}
		gauge(healthyDesc, count(member.Healthy), labels...)
		collectProcess(out, member.Process, labels...)
		if role == string(spec.RoleGateway) {
			gauge(waitingDesc, member.Waiting, labels...)
			collectQueue(out, member.Queue, labels)
		}
		if role != "worker" && member.Connected {
			gauge(proxyVersionDesc, int(member.Version), labels...)
			gauge(rejectedDesc, count(member.Rejected != ""), labels...)
		}
	}
}

func collectProcess(out chan<- prometheus.Metric, process admin.Process, labels ...string) {
	gauge := func(desc *prometheus.Desc, value float64, last string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append(slices.Clip(labels), last)...)
	}
	gauge(buildDesc, 1, process.TappetVersion)
	for name, expiry := range map[string]pki.Expiry{"own": process.Own, "ca": process.CA, "serving": process.Serving} {
		if !expiry.Expires.IsZero() {
			gauge(expiryDesc, float64(expiry.Expires.Unix()), name)
		}
	}
}

// countProblems counts by kind and subject. Every kind has an entry with no subject.
func countProblems(status admin.Status) map[admin.Problem]int {
	counts := map[admin.Problem]int{}
	for _, kind := range admin.ProblemKinds {
		counts[admin.Problem{Kind: kind}] = 0
	}
	for _, problem := range status.ProblemDetails {
		counts[admin.Problem{Kind: problem.Kind, Subject: problem.Subject}]++
	}
	return counts
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
