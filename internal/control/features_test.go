package control

import (
	"fmt"
	"slices"
	"testing"

	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/spec/features"
)

func contentBy(strategy string) spec.Content {
	content := contentWith("f")
	content.Script[0].Text = fmt.Sprintf("- t: [{workers: [a], strategy: %s}]\n", strategy)
	return content
}

func TestTheScriptDecidesWhetherAReleaseNeedsLeastLoaded(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		claimed := contentBy("random")
		claimed.LeastLoaded = true
		for _, test := range []struct {
			request admin.Apply
			want    []string
		}{
			{admin.Apply{Content: contentBy("Least-Loaded")}, []string{"least_loaded"}},
			{admin.Apply{Content: claimed}, nil},
			// An older client drops the field, and keeps the script.
			{admin.Apply{Content: contentBy("Least-Loaded"), Note: fmt.Sprintf(admin.RollbackNote, 1)}, []string{"least_loaded"}},
		} {
			entry, err := p.Apply(s.ctx, test.request)
			must(t, err)
			stored, err := p.Release(s.ctx, entry.Version)
			must(t, err)
			if got := features.Needed(stored); !slices.Equal(got, test.want) {
				t.Errorf("version %d needs %q, want %q", entry.Version, got, test.want)
			}
		}
	})
}
