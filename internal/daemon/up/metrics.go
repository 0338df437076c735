package up

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"tappet/internal/spec"
)

var scraper = &http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{}}

// gather collects the invokers' and the gateway's metrics, so that one address has them all.
// A member that is down has none.
func (c *children) gather() ([]*dto.MetricFamily, error) {
	var members prometheus.Gatherers
	for _, m := range c.where(func(name memberName) bool { return name.role != spec.RoleController }) {
		members = append(members,
			prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) { return scrape(m.metrics), nil }))
	}
	return members.Gather()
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
