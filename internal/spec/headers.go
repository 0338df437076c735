package spec

import "strings"

// ReservedHeaderPrefixes start the names of headers that neither callers nor functions may set.
var ReservedHeaderPrefixes = []string{"x-tappet-", "x-envoy-"}

// ReservedHeader reports whether a header's name, in any letter case, has a reserved prefix.
func ReservedHeader(name string) bool {
	for _, prefix := range ReservedHeaderPrefixes {
		if len(name) >= len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			return true
		}
	}
	return false
}
