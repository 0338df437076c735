package spec

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"tappet/internal/source"
)

// Web is what a gateway does for browsers, and for the balancers in front of it.
type Web struct {
	CORS *CORS `json:"cors,omitempty" feature:"cors"`
	// TrustedProxies are addresses and CIDR ranges.
	TrustedProxies []string `json:"trusted_proxies,omitempty" feature:"trusted_proxies"`
	// Health is a path.
	Health         string `json:"health,omitempty" feature:"health"`
	CallsPerCaller int    `json:"calls_per_caller,omitempty" feature:"calls_per_caller"`
}

// WebKeys are keys of "gateway".
var WebKeys = source.Keys[Web]{
	source.Key[Web, *CORS]{
		Name:  "cors",
		Field: func(w *Web) **CORS { return &w.CORS },
		Takes: source.Optional(source.Block(CORSKeys, `cors: {origins: ["https://app.example.com"]}`)),
		Doc:   "[The web pages that may call](web.md#browsers).",
	},
	source.Key[Web, []string]{
		Name:  "trusted_proxies",
		Field: func(w *Web) *[]string { return &w.TrustedProxies },
		Takes: source.ListOf("a list", source.String("text", func(text string) error {
			_, err := ParseRange(text)
			return err
		})),
		Doc: "The addresses or CIDR ranges of [the proxies in front](web.md#balancers), whose word counts on who is calling.",
	},
	source.Key[Web, string]{
		Name:  "health",
		Field: func(w *Web) *string { return &w.Health },
		Takes: source.String("a path", checkHealthPath),
		Doc:   "Where [a balancer asks](web.md#health) whether the gateway should get calls.",
	},
	source.Key[Web, int]{
		Name:  "calls_per_caller",
		Field: func(w *Web) *int { return &w.CallsPerCaller },
		Takes: source.Whole(source.WholeRange(1, 1_000_000)),
		Unset: "no limit",
		Doc:   "How many calls [one caller](gateway.md#limits-on-callers) may have in a gateway at once.",
	},
}

// Check returns the first thing that is wrong with the settings.
func (w Web) Check() error {
	if len(w.TrustedProxies) > maxGatewayEntries || w.CORS != nil && len(w.CORS.Origins) > maxGatewayEntries {
		return fmt.Errorf("a gateway has at most %d each of trusted_proxies and origins", maxGatewayEntries)
	}
	return cmp.Or(WebKeys.Check(&w), w.CORS.check())
}

// ParseRange reads a CIDR range, or an address as the range of only itself.
func ParseRange(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil && address.Zone() == "" {
		return netip.PrefixFrom(address, address.BitLen()), nil
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return prefix, fmt.Errorf("%.100q is neither an IP address nor a CIDR range, such as 10.0.0.0/8", text)
	}
	return prefix.Masked(), nil
}

func checkHealthPath(path string) error {
	first, _, _ := strings.Cut(strings.ToLower(strings.TrimPrefix(path, "/")), "/")
	switch {
	case len(path) > 1000 || !routePath.MatchString(path) || strings.Contains(path, "{"):
		return fmt.Errorf("%.100q is not a path, such as /healthz", path)
	case first == "function" || first == "async-function":
		return fmt.Errorf("health cannot be under /%s, where calls go", first)
	}
	return nil
}

// CORS lets pages of other origins call functions.
type CORS struct {
	// Origins may be AnyOrigin, or have a host that starts with "*.".
	Origins     []string      `json:"origins"`
	Credentials bool          `json:"credentials,omitempty"`
	MaxAge      time.Duration `json:"max_age,omitempty"`
}

// AnyOrigin stands for every page.
const AnyOrigin = "*"

// DefaultCORSMaxAge is how long a browser may keep the answer to a preflight.
const DefaultCORSMaxAge = 10 * time.Minute

// CORSKeys are the keys of "cors".
var CORSKeys = source.Keys[CORS]{
	source.Key[CORS, []string]{
		Name:  "origins",
		Field: func(c *CORS) *[]string { return &c.Origins },
		Takes: source.ListOf("a list", source.String("text", checkOrigin)),
		Unset: "required",
		Doc:   "The pages' origins, as in `https://app.example.com` or `https://*.example.com`, or `*` for all.",
	},
	source.Key[CORS, bool]{
		Name:  "credentials",
		Field: func(c *CORS) *bool { return &c.Credentials },
		Takes: source.Boolean(),
		Doc:   "Lets those pages send the browser's cookies. A key or a token in a header does not need it.",
	},
	source.Key[CORS, time.Duration]{
		Name:    "max_age",
		Field:   func(c *CORS) *time.Duration { return &c.MaxAge },
		Takes:   source.Duration(source.Range[time.Duration]{Min: time.Second, Max: 24 * time.Hour, Text: "from 1s to 24h"}),
		Default: DefaultCORSMaxAge,
		Doc:     "How long a browser may keep the answer to a preflight.",
	},
}

func (c *CORS) check() error {
	switch {
	case c == nil:
	case len(c.Origins) == 0:
		return errors.New("cors needs origins")
	case c.Credentials && slices.Contains(c.Origins, AnyOrigin):
		return errors.New(`cors cannot have credentials with the origin "*": any page could then act as its visitor`)
	}
	return nil
}

var origin = regexp.MustCompile(`^(?i)[a-z][a-z0-9+.-]*://((\*\.)?[\w-]+(\.[\w-]+)*|\[[0-9a-f:]+\])(:\d{1,5})?$`)

func checkOrigin(text string) error {
	switch trimmed := strings.TrimSuffix(text, "/"); {
	case text == AnyOrigin:
	case len(text) > 300 || !origin.MatchString(trimmed):
		return fmt.Errorf("%.100q is not an origin: that is a scheme, a host in ASCII and perhaps a port, "+
			"as in https://app.example.com", text)
	}
	return nil
}

// CheckStreams refuses a function whose calls could name their tag in a body that no gateway waits for.
func CheckStreams(name string, f Function, tagFrom []TagSource) error {
	if f.Streams() && f.Tag == "" && slices.Contains(tagFrom, TagFromBody) {
		return fmt.Errorf(`function %q: its request bodies stream, so a tag in one would be overlooked: `+
			`pin it with "tag", or take "body" out of tag_from`, name)
	}
	return nil
}
