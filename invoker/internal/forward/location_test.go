package forward

import (
	"net/http"
	"strings"
	"testing"
)

// A location that we have changed is a path of the gateway's, under the prefix.
func FuzzCallersLocation(f *testing.F) {
	for _, location := range []string{"/base//evil", `/base/\evil`, "http://own/base?a", "//own", "///base", "http:///x"} {
		f.Add(location, true)
		f.Add(location, false)
	}
	f.Fuzz(func(t *testing.T, location string, hasPrefix bool) {
		prefix := map[bool]string{true: "/function/f"}[hasPrefix]
		call := Call{Request: &http.Request{Host: "gateway"}, Prefix: &prefix}
		got := call.callersLocation(location, &Target{Host: "own", BasePath: "/base"})
		leaves := !strings.HasPrefix(got, "/") || strings.HasPrefix(got, "//") || strings.HasPrefix(got, `/\`)
		if got != location && (leaves || !strings.HasPrefix(got, prefix)) {
			t.Errorf("%q became %q", location, got)
		}
	})
}
