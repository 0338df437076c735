package chaos

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"tappet/internal/testbed"
	"tappet/internal/util/socket"
)

// How long Tappet says that it keeps things after their last use.
const (
	idleConnections = time.Minute
	// The live heap is only measured by a collection, which an idle Go program makes this often.
	betweenCollections = 2 * time.Minute
	retiredWalks       = 11 * time.Minute
)

// gauge is one reading of a survivor.
type gauge struct {
	name  string
	value float64
	// It may end above its first reading by so much, and take so long to come down.
	allowance float64
	keptFor   time.Duration
}

const (
	// Descriptors and goroutines come and go with each report and each query of Consul.
	jitter       = 4
	heapSlackMiB = 4
	// A heap goal is twice the live heap, and pooled buffers alone move a control plane's by 5 MiB.
	goalSlackMiB = 2 * heapSlackMiB
)

// withOnePlane has every member on the surviving control plane, whose usage depends on how many it has.
func (s *system) withOnePlane(measure func()) {
	other := mortalPlane()
	s.roles[other].Terminate()
	s.await("every member to move", func() bool {
		views := s.views.current()
		return len(views) == 1 && len(views[0].ControlPlanes) == 1 &&
			!slices.ContainsFunc(regulars(layout.Gateways, layout.Controllers, layout.Workers),
				func(label string) bool { return !member(views[0], label).Current })
	})
	measure()
	survivor := planes[0].Label
	for _, profile := range []string{"goroutine", "heap"} {
		text := s.profile(survivor, profile)
		testbed.Files{fmt.Sprintf("%s.%s.%.0fs", survivor, profile, s.record.now().Seconds()): text}.WriteTo(s.t,
			s.t.ArtifactDir())
	}
	s.restart(other)
	s.awaitBack()
}

func (s *system) usage() (gauges []gauge) {
	for _, label := range survivors {
		role, dial, url := s.roles[label], s.hosts[label].Dial, "http://"+metricsAddress+"/metrics"
		goroutines, descriptors, pooledFor := float64(jitter), float64(jitter), time.Duration(0)
		childrenFor := time.Duration(0)
		reportStreams := 0.0
		heapFor := idleConnections + betweenCollections
		switch {
		case slices.Contains(controlPlanes.labels, label):
			// Each thread of a proxy opens a connection for its reports when it first has one, and keeps it.
			// On that it keeps a stream for each kind: errors, hang-ups, broken connections and direct offers.
			const goroutinesEach, kindsOfReport = 3, 4
			url = "https://" + s.adminAddress(label) + "/metrics"
			var threads float64
			for _, n := range proxyThreads {
				threads += float64(n)
			}
			goroutines += goroutinesEach * threads
			descriptors += threads
			reportStreams = s.reportStreams(label)
			gauges = append(gauges, gauge{label + " report streams", reportStreams, kindsOfReport * threads, 0})
			heapFor = retiredWalks + betweenCollections
		case slices.Contains(workers.labels, label):
			pooledFor = idleConnections
			childrenFor = idleConnections
		default:
			var toHelpers float64
			if slices.Contains(gateways.labels, label) {
				// Its supervisor pools the connections that tickets and chains' steps have used.
				pooledFor = idleConnections
				// Each thread connects to the picker and to the room when it first needs them, and stays connected.
				const helpers, goroutinesEach = 2, 3
				toHelpers = float64(helpers * proxyThreads[label])
				goroutines += goroutinesEach * toHelpers
				descriptors += toHelpers
			}
			stats := s.scrape(socket.Dialer(role.StateDir+"/envoy-"+role.Address, "admin.sock"), "http://envoy/stats")
			open, err := inspect(envoyOf(s, label)).NumFDs()
			testbed.Must(s.t, err)
			gauges = append(gauges,
				gauge{
					label + " Envoy clusters",
					stats("cluster_manager.active_clusters:") + stats("cluster_manager.warming_clusters:"),
					0,
					retiredWalks,
				},
				gauge{label + " Envoy descriptors", float64(open), jitter + toHelpers, idleConnections},
				gauge{label + " Envoy heap, MiB", stats("server.memory_allocated:") / (1 << 20), heapSlackMiB, retiredWalks})
		}
		metrics := s.scrape(dial, url)
		gauges = append(gauges,
			gauge{label + " goroutines", metrics("go_goroutines") - reportStreams, goroutines, pooledFor},
			gauge{label + " descriptors", metrics("process_open_fds"), descriptors, pooledFor},
			gauge{label + " heap goal, MiB", metrics("go_memstats_next_gc_bytes") / (1 << 20), goalSlackMiB, heapFor},
			gauge{label + " child processes", float64(len(testbed.Descendants(role.Pid()))), 0, childrenFor})
	}
	return gauges
}

// reportStreams counts the goroutines of a control plane that each serve a stream of an Envoy's reports.
func (s *system) reportStreams(plane string) (streams float64) {
	// Each paragraph is one stack, after the number of goroutines that have it.
	for stack := range strings.SplitSeq(s.profile(plane, "goroutine"), "\n\n") {
		if strings.Contains(stack, "reportService.StreamAccessLogs") {
			count, err := strconv.ParseFloat(stackCount.FindStringSubmatch(stack)[1], 64)
			testbed.Must(s.t, err)
			streams += count
		}
	}
	return streams
}

var stackCount = regexp.MustCompile(`(?m)^(\d+) @`)

func (s *system) profile(plane, name string) string {
	return string(s.get(s.hosts[plane].Dial, "https://"+s.adminAddress(plane)+"/debug/pprof/"+name+"?debug=1"))
}

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

func (s *system) get(dial dialer, url string) []byte {
	client := http.Client{
		Transport: &http.Transport{DialContext: dial, TLSClientConfig: s.trust(), DisableKeepAlives: true},
	}
	response, err := client.Get(url)
	testbed.Must(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	testbed.Must(s.t, err)
	return text
}

func (s *system) scrape(dial dialer, url string) (read func(name string) float64) {
	text := s.get(dial, url)
	return func(name string) float64 {
		match := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(text)
		if match == nil {
			s.t.Fatalf("%s has no %s", url, name)
		}
		value, err := strconv.ParseFloat(string(match[1]), 64)
		testbed.Must(s.t, err)
		return value
	}
}

// mustReturnTo only shows what is kept for longer than it may linger.
func (s *system) mustReturnTo(before []gauge, linger time.Duration) {
	var after []gauge
	began := time.Now()
	high := func(i int) bool {
		return before[i].keptFor <= linger && after[i].value > before[i].value+before[i].allowance
	}
	for waiting := true; waiting; {
		after, waiting = s.usage(), false
		for i := range before {
			waiting = waiting || high(i) && time.Since(began) < before[i].keptFor+testbed.Patience/2
		}
		if waiting {
			time.Sleep(time.Second)
		}
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for i, g := range before {
		fmt.Fprintf(table, "%s\t%.4g\t%.4g\t%s\n", g.name,
			g.value, after[i].value, map[bool]string{false: "not judged"}[g.keptFor <= linger])
		if high(i) {
			s.t.Errorf("%s began at %.4g, and ends at %.4g", g.name, g.value, after[i].value)
		}
	}
	testbed.Must(s.t, table.Flush())
	s.t.Logf("before, and %s after the last call:\n%s", time.Since(began).Round(time.Second), text.String())
}
