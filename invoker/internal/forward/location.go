package forward

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// locationParts are the host, if there is one, and all that follows it.
var locationParts = regexp.MustCompile(`^(?:(?i:https?:)?//([^/?#]*))?(.*)$`)

// callersLocation turns a Location that leads to the function, as that sees itself,
// into one that the caller can follow. A relative one needs no change, and any other leads elsewhere.
func (c *Call) callersLocation(location string, target *Target) string {
	parts := locationParts.FindStringSubmatch(location)
	if parts == nil {
		return location
	}
	host, path := parts[1], parts[2]
	ownHosts := []string{c.Request.Host, c.Request.Header.Get("X-Forwarded-Host"), c.Host, target.Host}
	isHost := func(own string) bool { return strings.EqualFold(own, host) }
	switch {
	case host == "" && !strings.HasPrefix(location, "/"):
		return location
	case host != "" && !slices.ContainsFunc(ownHosts, isHost):
		return location
	}
	if _, prefixed := cutSegments(path, *c.Prefix); prefixed && *c.Prefix != "" {
		return path
	}
	path, inside := cutSegments(path, target.BasePath)
	if !inside {
		return location
	}
	// Two slashes at the start would name another host.
	return "/" + strings.TrimLeft(cmp.Or(*c.Prefix, "/")+path, `/\`)
}

// cutSegments is strings.CutPrefix for whole segments of a path.
func cutSegments(path, prefix string) (rest string, found bool) {
	rest, found = strings.CutPrefix(path, prefix)
	return rest, found && (rest == "" || strings.ContainsAny(rest[:1], "/?#"))
}
