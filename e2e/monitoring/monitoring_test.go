// Package monitoring holds the Grafana dashboard and the alert rules in examples/monitoring to promtool and to a
// running system.
package monitoring

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"tappet/internal/testbed"
)

var folder = filepath.Join(testbed.Root(), "examples", "monitoring")

// query is PromQL, with the text that uses its result's labels.
type query struct{ name, expression, template string }

// read takes JSON too.
func read(t *testing.T, name string, into any) string {
	text, err := os.ReadFile(filepath.Join(folder, name))
	testbed.Must(t, err)
	testbed.Must(t, yaml.Unmarshal(text, into))
	return string(text)
}

func alerts(t *testing.T) (queries []query) {
	var file struct {
		Groups []struct {
			Rules []struct {
				Alert, Expr string
				Annotations struct{ Summary string }
			}
		}
	}
	read(t, "alerts.yml", &file)
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			queries = append(queries, query{rule.Alert, rule.Expr, rule.Annotations.Summary})
		}
	}
	if len(queries) == 0 {
		t.Fatal("no alert was found")
	}
	return queries
}

func panels(t *testing.T) (queries []query) {
	var file struct {
		Templating struct {
			List []struct{ Name, Type, Query string }
		}
		Panels []struct {
			Title   string
			Targets []struct {
				Expr   string
				Legend string `yaml:"legendFormat"`
			}
		}
	}
	text := read(t, "grafana.json", &file)
	variables := strings.NewReplacer("$__rate_interval", "1m", "$function", ".*")
	for _, panel := range file.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, query{panel.Title, variables.Replace(target.Expr), target.Legend})
		}
	}
	if want := strings.Count(text, `"expr"`); len(queries) != want || want == 0 {
		t.Fatalf("%d of %d queries were found", len(queries), want)
	}
	labelValues := regexp.MustCompile(`^label_values\((\w+), (\w+)\)$`)
	for _, variable := range file.Templating.List {
		if variable.Type == "query" {
			queries = append(queries, query{variable.Name, labelValues.ReplaceAllString(variable.Query, "sum by ($2) ($1)"), ""})
		}
	}
	return queries
}

func promtool(t *testing.T, args ...string) {
	t.Helper()
	cmd := exec.Command(testbed.Need(t, "promtool"), args...)
	cmd.Dir = folder
	testbed.Run(t, cmd).Must(t)
}

func TestAlerts(t *testing.T) {
	t.Parallel()
	promtool(t, "check", "config", "prometheus.yml")
	promtool(t, "check", "rules", "alerts.yml")
	promtool(t, "test", "rules", "alerts_test.yml")
	cases := read(t, "alerts_test.yml", new(any))
	for _, alert := range alerts(t) {
		if !strings.Contains(cases, "alertname: "+alert.name+"\n") {
			t.Errorf("%s has no test", alert.name)
		}
	}
}

func TestPanelsArePromQL(t *testing.T) {
	t.Parallel()
	rules := "groups:\n- name: panels\n  rules:\n"
	for i, panel := range panels(t) {
		rules += fmt.Sprintf("  - {record: panel_%d, expr: %q}\n", i, panel.expression)
	}
	promtool(t, "check", "rules", filepath.Join(testbed.Files{"rules.yml": rules}.Dir(t), "rules.yml"))
}
