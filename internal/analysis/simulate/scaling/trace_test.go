package scaling

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const (
	calls     = "HashOwner,HashApp,HashFunction,Trigger,7,8,9\no,x,quiet,http,0,0,0\no,x,some,http,9,1,1\no,y,most,timer,0,30,60\n"
	durations = "HashApp,HashFunction,Average\nx,some,0\nx,most,1\ny,most,250.5\n"
)

var everything = Selection{From: -1, Functions: 6}

func read(text string, selection Selection) string {
	trace, err := ReadTrace(strings.NewReader(text), selection)
	if err != nil {
		return err.Error()
	}
	var all string
	for _, f := range trace {
		all += fmt.Sprint(f.Function, f.Calls)
	}
	return all
}

func TestReadTrace(t *testing.T) {
	const whole = "most[0 30 60]some[9 1 1]"
	for _, c := range []struct {
		text      string
		selection Selection
		want      string
	}{
		{calls, everything, whole},
		{calls, Selection{From: 7, Minutes: 1, Functions: 6}, "some[9]"},
		{calls, Selection{From: 8, Functions: 1}, "most[30 60]"},
		{
			"\ufeffMy trace\r\n\r\n" + strings.NewReplacer(",", "; ", "\n", ";\r\n;;\r\n").Replace(strings.ToLower(calls)), everything, whole,
		},
		{calls, Selection{From: 8, Minutes: 3, Functions: 6}, "it has no minute 10: its minutes run from 7 to 9"},
		{calls + "o,x,f,http,1,-1,1\n", everything, `line 5: minute 8 has "-1", which is no count`},
		{calls + "o,x,f,http,1,1\n", everything, `line 5: minute 9 has ""`},
		{calls + "o,x,f,http,1,000,1,1\n", everything, "line 5: it has 8 cells, and the header 7"},
		{"HashFunction,n/a,2\nf,1,1\n", everything, `column 2 is headed "n/a"`},
		{"HashFunction,1,2e0\nf,1,1\n", everything, `column 3 is headed "2e0"`},
		{"Row,HashFunction,1.0,Note\n0,f,3.0,fine\n", everything, "f[3]"},
		{"HashFunction,1,1\n", everything, "the header has minute 1 twice"},
		{"HashFunction,1\nf,0\n", everything, "no function is called"},
		{durations, everything, "the header has no minutes"},
		{"", everything, "it has no header"},
		{"\xff\xfeH\x00", everything, "it is not UTF-8"},
	} {
		got := read(c.text, c.selection)
		if !strings.HasPrefix(got, c.want) || c.want[len(c.want)-1] == ']' && got != c.want {
			t.Errorf("%q:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestReadDurations(t *testing.T) {
	for text, want := range map[string]string{
		durations:                             "250.5ms 1ms <nil>",
		"HashFunction,Average\nmost,3\n":      `3ms 0s it has no row for the function "some"`,
		"HashFunction;Average\nmost;1,5\n":    `0s 0s line 2: the Average is "1,5"`,
		"HashFunction,Average\nmost,NaN\n":    `0s 0s line 2: the Average is "NaN"`,
		"HashFunction,Percentile50\nmost,1\n": "0s 0s the header has no column Average",
	} {
		trace, _ := ReadTrace(strings.NewReader(calls), everything)
		err := trace.ReadDurations(strings.NewReader(text))
		if got := fmt.Sprint(trace[0].Service, trace[1].Service, err); !strings.HasPrefix(got, want) {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func FuzzTrace(f *testing.F) {
	f.Add(calls, durations)
	f.Add("title\n\"hashfunction\";1\n=f;2.0;\n", "Average\tHashFunction\n1e3\t=f\n")
	f.Fuzz(func(t *testing.T, calls, durations string) {
		trace, err := ReadTrace(strings.NewReader(calls), everything)
		if err != nil || trace.ReadDurations(strings.NewReader(durations)) != nil {
			return
		}
		s := trace.Scenario([]int64{1000}, 0)
		for _, f := range s.Functions {
			if f.Service < time.Millisecond || f.Rate(60*s.Minutes-1) < 0 || f.Name[0] != 'f' {
				t.Errorf("read %+v", f)
			}
		}
	})
}
