package envoy

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"tappet/internal/protocol/node"
)

const (
	shortOfMemory      = "it is short of memory: raise its --memory"
	shortOfConnections = "it has too many connections: raise its limit on open files"

	// sheddingLasts bridges the gaps between bursts, so that a scrape or an operator sees them.
	sheddingLasts = 10 * time.Second
)

// sheddingStats are the overload manager's signs. A gauge counts while it is set, and a counter when it rises.
var sheddingStats = []struct {
	name, why string
	isGauge   bool
}{
	{"overload.envoy.overload_actions.stop_accepting_requests.active", shortOfMemory, true},
	{"http." + node.CallStats + ".downstream_rq_overload_close", shortOfMemory, false},
	{"overload.envoy.resource_monitors.global_downstream_max_connections.failed_updates", shortOfConnections, false},
}

// shedding follows those statistics.
type shedding struct {
	mu   sync.Mutex
	last map[string]int64
	why  string
	seen time.Time
}

// Shedding says why Envoy is turning calls away to protect itself, or was in the last seconds. Otherwise it returns "".
// Call it about once a second.
func (p *Proxy) Shedding(ctx context.Context) string {
	var names []string
	for _, stat := range sheddingStats {
		names = append(names, stat.name)
	}
	text, err := p.admin.ask(ctx, http.MethodGet, "/stats?filter="+strings.Join(names, "%7C"))
	p.shedding.mu.Lock()
	defer p.shedding.mu.Unlock()
	if err == nil {
		p.shedding.observe(text, time.Now())
	}
	return p.shedding.reason(time.Now())
}

func (s *shedding) observe(text string, now time.Time) {
	values := map[string]int64{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		values[name], _ = strconv.ParseInt(value, 10, 64)
	}
	for _, stat := range sheddingStats {
		if value := values[stat.name]; stat.isGauge && value > 0 || value > s.last[stat.name] {
			s.why = stat.why
			s.seen = now
		}
	}
	s.last = values
}

func (s *shedding) reason(now time.Time) string {
	if now.Sub(s.seen) > sheddingLasts {
		return ""
	}
	return s.why
}
