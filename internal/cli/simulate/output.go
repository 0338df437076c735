package simulate

import (
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/util/sorting"
)

// output holds the flags that say how results are given.
type output struct {
	asJSON, asCSV bool
	chartFolder   string
}

// table's cells go into CSV as they are, so they must not open with a user's text, which could be a formula.
type table struct {
	title    string
	headings []string
	rows     [][]string
}

func (o *output) addFormatFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&o.asCSV, "csv", false, "print CSV")
	cmd.Flags().StringVar(&o.chartFolder, "svg", "", "also write charts into the folder `DIR`")
}

func (o *output) print(w io.Writer, report any, tables ...table) error {
	if o.asJSON {
		return command.PrintJSON(w, report)
	}
	if o.asCSV {
		all := merge(tables)
		return csv.NewWriter(w).WriteAll(append([][]string{all.headings}, all.rows...))
	}
	for i, t := range tables {
		if i > 0 {
			fmt.Fprintln(w)
		}
		if t.title != "" {
			fmt.Fprintln(w, t.title)
		}
		text := command.NewTable(w, cells(t.headings, strings.ToUpper)...)
		for _, row := range t.rows {
			text.Row(cells(row, strings.TrimSpace)...)
		}
		text.Flush()
	}
	return nil
}

func cells(texts []string, change func(string) string) (all []any) {
	for _, text := range texts {
		all = append(all, change(text))
	}
	return all
}

// merge makes one table of several, with their titles as its first column, since CSV has one header.
func merge(tables []table) table {
	if len(tables) == 1 {
		return tables[0]
	}
	all := table{headings: []string{"table"}}
	for _, t := range tables {
		all.headings = sorting.Distinct(append(all.headings, t.headings...))
	}
	for _, t := range tables {
		for _, row := range t.rows {
			wide := make([]string, len(all.headings))
			wide[0] = t.title
			for i, cell := range row {
				wide[slices.Index(all.headings, t.headings[i])] = cell
			}
			all.rows = append(all.rows, wide)
		}
	}
	return all
}

func (o *output) makeChartFolder() error {
	if o.chartFolder == "" {
		return nil
	}
	if err := os.MkdirAll(o.chartFolder, 0o777); err != nil {
		return fmt.Errorf("make the folder for charts: %w", err)
	}
	return nil
}

// draw writes a chart, if charts were asked for.
func (o *output) draw(name string, svg func() ([]byte, error)) error {
	if o.chartFolder == "" {
		return nil
	}
	data, err := svg()
	if err == nil {
		err = os.WriteFile(filepath.Join(o.chartFolder, name), data, 0o666)
	}
	if err != nil {
		return fmt.Errorf("draw %s: %w", name, err)
	}
	return nil
}
