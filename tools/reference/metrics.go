package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"tappet/internal/control"
	"tappet/internal/gateway/room"
	"tappet/invoker"
)

// collectors is a prometheus.Registerer that only keeps what it is given.
type collectors struct {
	prometheus.Registerer
	all []prometheus.Collector
}

func (c *collectors) MustRegister(more ...prometheus.Collector) { c.all = append(c.all, more...) }

func workerMetrics() (string, error) {
	var registered collectors
	invoker.New(invoker.Options{Metrics: &registered}).Close()
	return metricTable(registered.all)
}

func gatewayMetrics() (string, error) { return metricTable(room.New(room.Options{}).Collectors()) }

func controlMetrics() (string, error) {
	var registered collectors
	control.New(control.Options{Metrics: &registered})
	return metricTable(registered.all)
}

// described matches a Desc's text, which is all that it shows of itself.
var described = regexp.MustCompile(
	`fqName: "(\w+)", help: ("(?:[^"\\]|\\.)*"), .*constLabels: \{(\w*).*\}, variableLabels: \{(.*)\}\}`,
)

func metricTable(all []prometheus.Collector) (string, error) {
	const plenty = 1000
	descriptions := make(chan *prometheus.Desc, plenty)
	for _, collector := range all {
		collector.Describe(descriptions)
	}
	close(descriptions)
	var rows [][]string
	for description := range descriptions {
		parts := described.FindStringSubmatch(description.String())
		if parts == nil {
			return "", fmt.Errorf("cannot read %s", description)
		}
		help, err := strconv.Unquote(parts[2])
		if err != nil {
			return "", err
		}
		var labels []string
		for label := range strings.FieldsSeq(parts[3] + " " + strings.ReplaceAll(parts[4], ",", " ")) {
			labels = append(labels, code(label))
		}
		rows = append(rows, []string{code(parts[1]), strings.Join(labels, ", "), help})
	}
	slices.SortFunc(rows, slices.Compare)
	return table(slices.Insert(rows, 0, []string{"Metric", "Labels", "Meaning"})), nil
}
