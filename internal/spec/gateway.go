package spec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"tappet/internal/source"
)

// Gateway says how callers may reach functions, beyond /function/NAME.
type Gateway struct {
	Routes []Route `json:"routes,omitempty"`
	// Namespace is what OpenWhisk clients may write for "_".
	Namespace string `json:"namespace,omitempty"`
	// Management gets the requests to its management API. It has no credentials: callers bring their own.
	Management *Platform   `json:"management,omitempty"`
	Keys       []Key       `json:"keys,omitempty"`
	JWT        *JWT        `json:"jwt,omitempty"`
	RateLimits []RateLimit `json:"rate_limits,omitempty"`
	// Callbacks are where an asynchronous call may have its result sent.
	Callbacks []string `json:"callbacks,omitempty" feature:"callbacks"`
	Web
}

// Authenticates reports whether callers need a key or a token.
func (g Gateway) Authenticates() bool { return len(g.Keys) > 0 || g.JWT != nil }

// Route leads a host, a path prefix or both to a function. Either may hold {name} in place of Function.
type Route struct {
	Host     string `json:"host,omitempty"`
	Path     string `json:"path,omitempty"`
	Function string `json:"function,omitempty"`
}

var routePath = regexp.MustCompile(`^(/([\w~@-]|\{name\})([\w.~@-]|\{name\})*)+$|^/$`)

// Check says what is wrong with the route.
func (r Route) Check() error {
	switch names := strings.Count(r.Host+r.Path, "{name}"); {
	case r.Host == "" && r.Path == "":
		return errors.New("a route needs a host, a path or both")
	case strings.Contains(r.Host, ":"):
		return errors.New("a route's host has no port")
	case r.Path != "" && (len(r.Path) > 1000 || !routePath.MatchString(r.Path)):
		return fmt.Errorf("%.100q is not a path prefix, such as /api/users or /run/{name}", r.Path)
	case names > 1 || (names == 1) == (r.Function != ""):
		return errors.New("a route needs either a function, or one {name} in its host or path")
	}
	return cmp.Or(ifStated(r.Host, CheckHostTemplate), ifStated(r.Function, CheckFunctionName))
}

// JWT admits the holders of one issuer's tokens.
type JWT struct {
	Issuer    string   `json:"issuer"`
	Audiences []string `json:"audiences,omitempty"`
	// One of these gives the issuer's keys: the set itself, or where to fetch it.
	JWKS    string `json:"jwks,omitempty"`
	JWKSURL string `json:"jwks_url,omitempty"`
	// Refresh replaces DefaultJWKSRefresh.
	Refresh time.Duration `json:"refresh,omitempty" feature:"jwks_refresh"`
	// TagsClaim lists the tags that a token's holder may use. Without one, every holder may use all.
	TagsClaim string `json:"tags_claim,omitempty"`
}

// DefaultJWKSRefresh is how often an issuer's keys are fetched from their URL.
const DefaultJWKSRefresh = 30 * time.Second

// JWKSRefreshRange bounds JWT.Refresh.
var JWKSRefreshRange = source.Range[time.Duration]{Min: time.Second, Max: 24 * time.Hour, Text: "from 1s to 24h"}

// CheckJWKS says why text is not a set of public keys.
func CheckJWKS(text string) error {
	var set struct{ Keys []struct{ Kty, D, K string } }
	if json.Unmarshal([]byte(text), &set) != nil || len(set.Keys) == 0 {
		return errors.New(`jwks is not a JSON Web Key Set, with a list of "keys"`)
	}
	for _, key := range set.Keys {
		if key.D != "" || key.K != "" || !slices.Contains([]string{"RSA", "EC", "OKP"}, key.Kty) {
			return errors.New("jwks may hold only public keys, since it is stored with the release")
		}
	}
	return nil
}

// Check says what is wrong with the settings.
func (j *JWT) Check() error {
	if j.Issuer == "" || (j.JWKS == "") == (j.JWKSURL == "") {
		return errors.New("jwt needs an issuer and a jwks")
	}
	if j.Refresh != 0 && j.JWKSURL == "" {
		return errors.New("refresh needs a jwks that is a URL")
	}
	return cmp.Or(ifStated(j.JWKS, CheckJWKS), ifStated(j.JWKSURL, CheckWebAddress),
		JWKSRefreshRange.Check("refresh", cmp.Or(j.Refresh, DefaultJWKSRefresh)))
}

// RateLimit lets each gateway take so many calls in each period.
type RateLimit struct {
	Calls  int           `json:"calls"`
	Period time.Duration `json:"period"`
	// Tag is empty for a limit on all calls.
	Tag       string `json:"tag,omitempty"`
	PerCaller bool   `json:"per_caller,omitempty"`
}

// RatePeriods are by the word that follows the slash in a rate.
var RatePeriods = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour}

const maxGatewayEntries = 1000

// Check returns the first thing that is wrong with the settings.
func (g Gateway) Check() error {
	if max(len(g.Routes), len(g.Keys), len(g.RateLimits)) > maxGatewayEntries {
		return fmt.Errorf("a gateway has at most %d each of routes, keys and rate_limits", maxGatewayEntries)
	}
	found := []error{ifStated(g.Namespace, CheckDNSName), g.Web.Check()}
	for _, route := range g.Routes {
		found = append(found, route.Check())
	}
	for _, prefix := range g.Callbacks {
		found = append(found, CheckCallbackPrefix(prefix))
	}
	if p := g.Management; p != nil {
		found = append(found, p.Check())
		if p.Kind != OpenFaaS && p.Kind != OpenWhisk || p.URL == "" {
			found = append(found, errors.New("management needs a platform with a url, of the kind openfaas or openwhisk"))
		}
	}
	ends := map[string]string{}
	for _, key := range g.Keys {
		if other, taken := ends[key.End]; taken {
			found = append(found,
				fmt.Errorf("the keys %q and %q end in the same %d characters: make one anew", other, key.Name, KeyEnd))
		}
		ends[key.End] = key.Name
		if source.CheckName(key.Name) != nil || !keyStored.MatchString(key.End+":"+key.Digest) {
			found = append(found, fmt.Errorf("the key %.100q is malformed", key.Name))
		}
	}
	if g.JWT != nil {
		found = append(found, g.JWT.Check())
	}
	for _, limit := range g.RateLimits {
		if limit.Calls < 1 || limit.Calls > CountRange.Max || limit.Period < time.Second || limit.Period%time.Second != 0 {
			found = append(found, errors.New("a rate is from 1 to 1000000 calls in a whole number of seconds"))
		}
	}
	return cmp.Or(found...)
}
