package spec

import (
	"slices"
	"strings"
	"testing"

	"tappet/internal/spec/features"
)

func TestStickyThatArrivesAsJSON(t *testing.T) {
	for sticky, want := range map[Sticky]string{
		{Header: "X-Device"}:                "",
		{Query: "device.id"}:                "",
		{Cookie: "__Host-session"}:          "",
		{Header: "a", Cookie: "b"}:          "exactly one",
		{Header: ":path"}:                   "not the name of a header",
		{Header: "Host"}:                    "do not pass it on",
		{Header: "X-Tappet-Offer"}:          "do not pass it on",
		{Query: "a&b"}:                      "use letters",
		{Cookie: "a=b"}:                     "not the name of a cookie",
		{Cookie: strings.Repeat("c", 1000)}: "at most 128 bytes",
	} {
		f := DefaultFunction()
		f.URL = "http://127.0.0.1:1"
		f.Sticky = sticky
		if err := f.Check(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", sticky, err, want)
		}
		if needed := features.Needed(f); !slices.Equal(needed, []string{"sticky"}) {
			t.Errorf("%.40s needs the features %q", sticky, needed)
		}
	}
}
