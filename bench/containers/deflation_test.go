package containers

import (
	"fmt"
	"testing"
	"time"

	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
	"tappet/internal/testbed/imagebed"
)

// BenchmarkDeflation gives the mean service time of an instance of half a core that has lost part of it,
// as a ratio to a whole one.
// One function only computes. The other also pauses for twice as long, which is slack.
func BenchmarkDeflation(b *testing.B) {
	env, _ := containerbed.Use(b, containerbed.Runc)
	losses, config := []int{0, 10, 20, 30, 50, 70}, "version: 1\nworkers: {local: {cpu: 4}}\nfunctions:\n"
	image := imagebed.Layout(b, containerbed.Probe(b))
	for _, loss := range losses {
		config += fmt.Sprintf("  f%d: {image: %q, cpu: %.2f}\n", loss, image, 0.5*float64(100-loss)/100)
	}
	s := testbed.UpWith(b, testbed.Files{"tappet.yaml": config}.Dir(b), env...)
	mean := func(loss int, pause time.Duration) time.Duration {
		const calls = 40
		s.MustCall(fmt.Sprint("f", loss), "")
		began := time.Now()
		for range calls {
			s.MustCall(fmt.Sprintf("f%d/work?q=300000&sleep=%s", loss, pause), "")
		}
		return time.Since(began) / calls
	}
	// Half a core spends half of this time computing.
	computing := mean(0, 0)
	for name, pause := range map[string]time.Duration{"compute": 0, "mixed": computing} {
		whole := mean(0, pause)
		for _, loss := range losses[1:] {
			b.ReportMetric(mean(loss, pause).Seconds()/whole.Seconds(), fmt.Sprintf("x-%s-%d%%", name, loss))
		}
	}
	b.ReportMetric(0, "ns/op")
}
