// Package bench measures Tappet beside what a user would run instead. "make bench" runs it.
package bench

import (
	"flag"
	"fmt"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"tappet/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

var (
	turns    = flag.Int("turns", 5, "how often each side runs")
	duration = flag.Duration("turn", 3*time.Second, "how long each side runs at a time")
)

const connections = 32

// side is one of the things that a benchmark compares.
type side struct {
	name, url string
	headers   []string
	// envoy is the process whose CPU time counts, or zero.
	envoy int
}

// figures are one side's, in calls a second and in microseconds.
type figures struct{ rate, p50, p99, envoyCPU float64 }

// compare runs the sides in turn, several times, and returns each one's medians.
func compare(b *testing.B, sides ...side) []figures {
	runs := make([][]figures, len(sides))
	for turn := range *turns + 1 {
		for i, s := range sides {
			if turn == 0 {
				s.run(b, time.Second)
			} else {
				runs[i] = append(runs[i], s.run(b, *duration))
			}
		}
	}
	var medians []figures
	for i, s := range sides {
		of := func(field func(figures) float64) (values []float64) {
			for _, f := range runs[i] {
				values = append(values, field(f))
			}
			return values
		}
		rates := of(func(f figures) float64 { return f.rate })
		m := figures{
			median(rates), median(of(func(f figures) float64 { return f.p50 })),
			median(of(func(f figures) float64 { return f.p99 })), median(of(func(f figures) float64 { return f.envoyCPU })),
		}
		b.Logf("%-28s %6.0f calls/s (%.0f to %.0f), p50 %.2f ms, p99 %.2f ms, Envoy CPU %.0f µs a call",
			s.name, m.rate, slices.Min(rates), slices.Max(rates), m.p50/1000, m.p99/1000, m.envoyCPU)
		medians = append(medians, m)
	}
	b.ReportMetric(0, "ns/op")
	return medians
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (s side) run(b *testing.B, length time.Duration) figures {
	args := []string{"--threads", "1", "--connections", fmt.Sprint(connections), "--duration", fmt.Sprint(int(length.Seconds())), "--latency", s.url}
	for _, header := range s.headers {
		args = append(args, "--header", header)
	}
	before := cpuSeconds(b, s.envoy)
	report := testbed.Run(b, exec.Command(testbed.Need(b, "wrk"), args...)).Must(b)
	used := cpuSeconds(b, s.envoy) - before
	if regexp.MustCompile(`Non-2xx|Socket errors`).MatchString(report) {
		b.Fatalf("%s: calls failed:\n%s", s.name, report)
	}
	find := func(pattern string) string { return regexp.MustCompile(pattern).FindStringSubmatch(report)[1] }
	number := func(pattern string) float64 {
		n, err := strconv.ParseFloat(find(pattern), 64)
		testbed.Must(b, err)
		return n
	}
	latency := func(percentile string) float64 {
		d, err := time.ParseDuration(find(percentile + `%\s+(\S+)`))
		testbed.Must(b, err)
		return float64(d.Microseconds())
	}
	return figures{number(`Requests/sec:\s+(\S+)`), latency(" 50"), latency(" 99"), 1e6 * used / number(`(\d+) requests in`)}
}

func cpuSeconds(b *testing.B, pid int) float64 {
	if pid == 0 {
		return 0
	}
	times, err := (&process.Process{Pid: int32(pid)}).Times()
	testbed.Must(b, err)
	return times.User + times.System
}

// serve starts a program, and returns when it listens at the address.
func serve(b *testing.B, address string, cmd *exec.Cmd) *testbed.Process {
	p := testbed.Start(b, cmd)
	testbed.Await(b, cmd.Path+" to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return p
}
