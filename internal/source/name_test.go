package source

import (
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	for _, test := range []struct {
		name           string
		isTag, isLabel bool
	}{
		{"007", true, true},
		{"zona più", true, true},
		{strings.Repeat("x", MaxName), true, true},
		{strings.Repeat("x", MaxName+1), false, false},
		{"a*", true, true},
		{"*a", true, false},
		{"a,b", true, false},
		{"", false, false},
		{"a ", false, false},
		{"a\nb", false, false},
		{"a\u00a0b", false, false},
		{"\xff", false, false},
	} {
		tag, label := CheckName(test.name), CheckLabel(test.name)
		if (tag == nil) != test.isTag || (label == nil) != test.isLabel {
			t.Errorf("%q: as a tag %v, as a label %v", test.name, tag, label)
		}
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"edge", "cloud", "w2", "w1", "best_first"}
	for word, want := range map[string]string{
		"egde": "edge", "EDGE": "edge", "clouds": "cloud", "bestfirst": "best_first", "w3": "w1", "edge": "", "fog": "", "": "",
	} {
		if want != "" {
			want = `did you mean "` + want + `"?`
		}
		if got := Suggest(word, known); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", word, got, want)
		}
	}
}
