package scaling

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Selection says which part of a trace to take.
type Selection struct {
	// From is the heading of the first minute, or negative for the trace's first.
	// Zero Minutes is an hour, or all that is left.
	From, Minutes int
	// Functions is how many of the busiest to keep.
	Functions int
}

// Trace is functions of a trace in the Azure Functions 2019 format, the busiest first.
type Trace []Traced

// Traced is one row of a trace.
type Traced struct {
	App, Function string
	// Calls has a count for each minute.
	Calls   []uint32
	Service time.Duration
	total   uint64
}

// ReadTrace reads a file of calls per minute. It holds only the selection in memory.
func ReadTrace(r io.Reader, selection Selection) (Trace, error) {
	t, err := openTable(r)
	if err != nil {
		return nil, err
	}
	columns, err := minuteColumns(t.header, selection)
	if err != nil {
		return nil, err
	}
	var trace Trace
	app, name := t.column("HashApp"), t.column("HashFunction")
	err = t.each(func(row []string) error {
		f := Traced{App: cell(row, app), Function: cell(row, name), Calls: make([]uint32, len(columns))}
		if f.Function == "" {
			return errors.New("HashFunction is empty")
		}
		for i, column := range columns {
			calls, err := strconv.ParseUint(strings.TrimSuffix(cell(row, column), ".0"), 10, 32)
			if err != nil {
				return fmt.Errorf("minute %s has %.40q, which is no count of calls: write a whole number in plain digits",
					t.header[column], cell(row, column))
			}
			f.Calls[i] = uint32(calls)
			f.total += calls
		}
		if f.total > 0 {
			at, _ := slices.BinarySearchFunc(trace, f, func(a, b Traced) int {
				return cmp.Or(cmp.Compare(b.total, a.total), cmp.Compare(a.Function, b.Function))
			})
			trace = slices.Insert(trace, at, f)[:min(len(trace)+1, selection.Functions)]
		}
		return nil
	})
	if err == nil && len(trace) == 0 {
		err = errors.New("no function is called in those minutes")
	}
	return trace, err
}

func minuteColumns(header []string, selection Selection) (columns []int, err error) {
	byMinute := map[int]int{}
	first := -1
	last := -1
	for column, heading := range header {
		minute, err := strconv.ParseUint(strings.TrimSuffix(heading, ".0"), 10, 31)
		if err != nil {
			continue
		}
		if _, twice := byMinute[int(minute)]; twice {
			return nil, fmt.Errorf("the header has minute %d twice", minute)
		}
		byMinute[int(minute)] = column
		last = max(last, int(minute))
		if first < 0 || int(minute) < first {
			first = int(minute)
		}
	}
	if first < 0 {
		return nil, errors.New("the header has no minutes: their columns are named by number, as 1, 2, 3")
	}
	if err := checkHeadings(header, byMinute); err != nil {
		return nil, err
	}
	from := selection.From
	if from < 0 {
		from = first
	}
	for i := range cmp.Or(selection.Minutes, max(min(60, last+1-from), 1)) {
		column, found := byMinute[from+i]
		if !found {
			return nil, fmt.Errorf("it has no minute %d: its minutes run from %d to %d", from+i, first, last)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// checkHeadings refuses a heading that stands where a minute should, or the run would silently lose that minute.
func checkHeadings(header []string, byMinute map[int]int) error {
	minutes := slices.Sorted(maps.Values(byMinute))
	named := func(heading string) bool {
		return slices.Contains([]string{"hashowner", "hashapp", "hashfunction", "trigger"}, strings.ToLower(heading))
	}
	start := minutes[0]
	for start > 0 && !named(header[start-1]) {
		start--
	}
	for column := start; column < len(header); column++ {
		at, isMinute := slices.BinarySearch(minutes, column)
		heading := header[column]
		if !isMinute && !named(heading) && (at < len(minutes) || strings.ContainsFunc(heading, unicode.IsDigit)) {
			return fmt.Errorf("column %d is headed %.40q, where the number of a minute belongs", column+1, heading)
		}
	}
	return nil
}

// ReadDurations sets each function's service time from a file of durations.
func (trace Trace) ReadDurations(r io.Reader) error {
	t, err := openTable(r)
	if err != nil {
		return err
	}
	app, name, average := t.column("HashApp"), t.column("HashFunction"), t.column("Average")
	if average < 0 {
		return errors.New("the header has no column Average")
	}
	err = t.each(func(row []string) error {
		for i, f := range trace {
			if app := cell(row, app); f.Function != cell(row, name) || f.App != app && f.App != "" && app != "" {
				continue
			}
			ms, err := strconv.ParseFloat(cell(row, average), 64)
			if err != nil || !(ms >= 0 && ms <= float64(MaxService.Milliseconds())) {
				return fmt.Errorf("the Average is %.40q: write milliseconds up to %d, as 1250.5",
					cell(row, average), MaxService.Milliseconds())
			}
			// The trace rounds to milliseconds, so its fastest functions show zero.
			trace[i].Service = time.Duration(max(ms, 1) * float64(time.Millisecond))
		}
		return nil
	})
	if i := slices.IndexFunc(trace, func(f Traced) bool { return f.Service == 0 }); err == nil && i >= 0 {
		return fmt.Errorf("it has no row for the function %.80q", trace[i].Function)
	}
	return err
}

// MaxService is the longest mean service time of a traced function.
const MaxService = 24 * time.Hour

// Scenario deals the functions in turn to tenants a and b, and to the sizes. service is for those that have none.
// The caller adds the workers.
func (trace Trace) Scenario(sizes []int64, service time.Duration) Scenario {
	s := Scenario{Tenants: tenantWeights(), Minutes: len(trace[0].Calls)}
	for i, f := range trace {
		s.Functions = append(s.Functions, Function{
			// The rank keeps short names apart, and keeps a spreadsheet from reading one as a formula.
			Name:   fmt.Sprintf("f%d-%.8s", i+1, strings.ToValidUTF8(f.Function, "?")),
			Tenant: []string{"a", "b"}[i%2], CPU: sizes[i%len(sizes)], Service: cmp.Or(f.Service, service),
			Rate: func(second int) float64 { return float64(f.Calls[second/60]) / 60 },
		})
	}
	return s
}
