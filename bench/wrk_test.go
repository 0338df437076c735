// Package bench measures Tappet beside what a user would run instead. "make bench" runs it.
package bench

import (
	"cmp"
	"flag"
	"fmt"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"tappet/internal/testbed"
)

var (
	turns    = flag.Int("turns", 15, "how often each side runs")
	duration = flag.Duration("turn", 2*time.Second, "how long each side runs at a time")
)

// side is one of the things that a benchmark compares.
type side struct {
	url     string
	headers []string
	// connections is 32 unless it is set. script is a Lua file for wrk.
	connections int
	script      string
	// length replaces -turn.
	length time.Duration
	// envoy is the process whose CPU time counts, or zero. That of the others is added to it.
	envoy  int
	others []int
}

// figures are one side's, turn by turn.
type figures struct{ rate, p99, envoyCPU []float64 }

func (f figures) rateTo(other figures) ratio { return ratio{f.rate, other.rate, "calls/s"} }
func (f figures) p99To(other figures) ratio  { return ratio{f.p99, other.p99, "ms"} }
func (f figures) cpuTo(other figures) ratio  { return ratio{f.envoyCPU, other.envoyCPU, "µs"} }

// compare runs the sides in turn, several times, after a turn for warming up.
func compare(b *testing.B, sides ...side) []figures { return compareIn(b, *turns, sides...) }

func compareIn(b *testing.B, turns int, sides ...side) []figures {
	all := make([]figures, len(sides))
	for _, s := range sides {
		s.run(b, new(figures))
	}
	for range turns {
		for i, s := range sides {
			s.run(b, &all[i])
		}
	}
	return all
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (s side) run(b *testing.B, f *figures) {
	args := []string{
		"--threads",
		"1",
		"--connections",
		fmt.Sprint(cmp.Or(s.connections, 32)),
		"--duration",
		fmt.Sprint(int(cmp.Or(s.length, *duration).Seconds())),
		"--timeout",
		"30",
		"--latency",
		s.url,
	}
	if s.script != "" {
		args = append(args, "--script", s.script)
	}
	for _, header := range s.headers {
		args = append(args, "--header", header)
	}
	before := s.cpuSeconds(b)
	report := testbed.Run(b, exec.Command(testbed.Need(b, "wrk"), args...)).Must(b)
	used := s.cpuSeconds(b) - before
	if regexp.MustCompile(`Non-2xx|Socket errors`).MatchString(report) {
		b.Fatalf("%s: calls failed:\n%s", s.url, report)
	}
	find := func(pattern string) string { return regexp.MustCompile(pattern).FindStringSubmatch(report)[1] }
	number := func(pattern string) float64 {
		n, err := strconv.ParseFloat(find(pattern), 64)
		testbed.Must(b, err)
		return n
	}
	p99, err := time.ParseDuration(find(` 99%\s+(\S+)`))
	testbed.Must(b, err)
	f.rate, f.p99 = append(f.rate, number(`Requests/sec:\s+(\S+)`)), append(f.p99, 1000*p99.Seconds())
	f.envoyCPU = append(f.envoyCPU, 1e6*used/number(`(\d+) requests in`))
}

func (s side) cpuSeconds(b *testing.B) float64 {
	sum := cpuSeconds(b, s.envoy)
	for _, pid := range s.others {
		sum += cpuSeconds(b, pid)
	}
	return sum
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
