package up

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"tappet/internal/spec"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

var scraper = &http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{}}

// gather collects the invokers' metrics, so that one address has them all. A worker that is down has none.
func (c *children) gather() ([]*dto.MetricFamily, error) {
	var workers prometheus.Gatherers
	for _, m := range c.where(func(name memberName) bool { return name.role == spec.RoleWorker }) {
		workers = append(workers,
			prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) { return scrape(m.metrics), nil }))
	}
	return workers.Gather()
}

func scrape(address string) []*dto.MetricFamily {
	response, err := scraper.Get("http://" + address + "/metrics")
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, _ := parser.TextToMetricFamilies(response.Body)
	// The figures of each Go process have no label that would tell them apart.
	maps.DeleteFunc(families, func(name string, _ *dto.MetricFamily) bool { return !strings.HasPrefix(name, "tappet_") })
	return slices.Collect(maps.Values(families))
}
