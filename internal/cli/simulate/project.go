package simulate

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"tappet/internal/analysis/simulate/chains"
	"tappet/internal/analysis/simulate/workload"
	"tappet/internal/cli/command"
	"tappet/internal/project"
	"tappet/internal/source"
	"tappet/internal/util/sorting"
)

// projectFlags say which calls a project gets, and on how many workers.
type projectFlags struct {
	workload string
	copies   []int
	copyOf   []string
}

var projectFlagNames = []string{"workload", "copies", "copy"}

func (p *projectFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.workload, "workload", "", "the `FILE` with the project's calls (default DIR/workload.yaml)")
	cmd.Flags().IntSliceVar(&p.copies, "copies", []int{1}, "a `LIST` of how many there are of each worker")
	cmd.Flags().StringSliceVar(&p.copyOf, "copy", nil, "apply --copies only to the workers with these `LABELS`")
}

func (r *chainsRun) runProject(path string, variants []chains.Variant) error {
	copies := slices.Sorted(slices.Values(sorting.Distinct(r.project.copies)))
	if copies[0] < 1 {
		return command.Usagef("--copies takes numbers above 0, found %d", copies[0])
	}
	p, w, err := r.load(path)
	if err != nil {
		return err
	}
	if err := checkLabels(r.project.copyOf, p); err != nil {
		return err
	}
	var cases []chains.Case
	var counts []float64
	for _, n := range copies {
		workers, err := w.Copies(n, r.project.copyOf)
		if err != nil {
			return err
		}
		counts = append(counts, float64(len(workers)))
		cases = append(cases, chains.Case{
			Name:    fmt.Sprintf("workers=%d", len(workers)),
			Problem: func(seed uint64) (*chains.Problem, error) { return w.Problem(workers, seed), nil },
		})
	}
	notes := w.Omissions()
	for _, note := range notes {
		fmt.Fprintln(r.cmd.ErrOrStderr(), "note: in a simulation,", note)
	}
	rows, err := r.compare(cases, variants, notes)
	if err != nil {
		return err
	}
	return r.drawLatencies(rows, "workers", counts)
}

// load reads the project and its workload, and reports what is wrong with them.
func (r *chainsRun) load(path string) (p *project.Project, w *workload.Workload, err error) {
	p, found := project.Load(path)
	if p != nil {
		file := r.project.workload
		if file == "" {
			if filepath.Base(path) == project.FileName {
				path = filepath.Dir(path)
			}
			file = filepath.Join(path, "workload.yaml")
		}
		var more source.Diagnostics
		w, more = workload.Load(file, p)
		found = append(found, more...)
	}
	if w == nil && r.asJSON {
		err = command.PrintJSON(r.cmd.OutOrStdout(), map[string]any{"ok": false, "diagnostics": found})
	} else if len(found) > 0 {
		fmt.Fprintln(r.cmd.ErrOrStderr(), found)
	}
	if w == nil && err == nil {
		err = command.ErrReported
	}
	return p, w, err
}

func checkLabels(labels []string, p *project.Project) error {
	var known []string
	for _, worker := range p.Workers {
		known = append(known, worker.Label)
	}
	for _, label := range labels {
		if !slices.Contains(known, label) {
			return fmt.Errorf("the project has no worker %.128q\n  %s", label, source.SuggestOrList(label, known))
		}
	}
	return nil
}
