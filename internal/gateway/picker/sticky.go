package picker

import (
	"slices"
	"strings"

	"tappet/internal/scheduling/costs"
	"tappet/internal/spec"
)

// stickyKey finds a call's key as Envoy's hash policies do: nothing is decoded, all of a header's values count,
// and otherwise the first one does.
func stickyKey(sticky spec.Sticky, call costs.Call) (key string, found bool) {
	switch {
	case sticky.Header != "":
		values := slices.Sorted(slices.Values(call.Header(sticky.Header)))
		return strings.Join(values, "\n"), len(values) > 0
	case sticky.Query != "":
		return firstValue(call.Query, "&", sticky.Query)
	case sticky.Cookie != "":
		key, _ = firstValue(strings.Join(call.Header("cookie"), ";"), ";", sticky.Cookie)
		key = strings.Trim(key, `"`)
		return key, key != ""
	}
	return "", false
}

func firstValue(pairs, separator, name string) (value string, found bool) {
	for pair := range strings.SplitSeq(pairs, separator) {
		if key, value, _ := strings.Cut(strings.TrimLeft(pair, " "), "="); key == name {
			return value, true
		}
	}
	return "", false
}
