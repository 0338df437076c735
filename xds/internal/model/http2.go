package model

import (
	"maps"
	"slices"
	"strings"

	"tappet/internal/spec"
)

// http2Suffix ends the name of an upstream's or a walk's twin for HTTP/2. The script for direct workers knows it too.
const http2Suffix = ".h2c"

// addHTTP2Twins lets every proxy reach its direct workers by HTTP/2, if some function on platforms needs that.
func (n Network) addHTTP2Twins(functions map[string]spec.Function) {
	needed := false
	for _, f := range functions {
		needed = needed || f.H2C() && f.OnPlatforms
	}
	if !needed {
		return
	}
	for _, proxy := range append(slices.Collect(maps.Values(n.Controllers)), n.Gateway) {
		for name, walk := range maps.Clone(proxy.Walks) {
			upstream, reaches := proxy.Upstreams[walk[0]]
			if !reaches || !strings.HasPrefix(name, ReachPrefix) {
				continue
			}
			upstream.HTTP2 = true
			proxy.Upstreams[walk[0]+http2Suffix] = upstream
			proxy.Walks[name+http2Suffix] = slices.Repeat(Walk{walk[0] + http2Suffix}, len(walk))
		}
	}
}
