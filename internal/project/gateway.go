package project

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"tappet/internal/source"
	"tappet/internal/spec"
)

var gatewayOptions = append(options[config]{
	custom("routes", oneOrMore(routeOptions.schema()), readRoutes, "Further ways to name a function."),
	plain("namespace", source.AnyText("a DNS name", spec.CheckDNSName),
		func(c *config) *string { return &c.Settings.Gateway.Namespace },
		"The namespace that OpenWhisk's clients may write for `_`."),
	custom("management", aName, func(_ *decoder, c *config, f source.Field) { c.management = f.Value },
		"The worker whose platform gets management requests."),
	custom("keys", aMapping(keyOptions.schema().ByName()), readKeys, "API keys, by name."),
	custom("jwt", aMapping(jwtOptions.schema()), readJWT, "Bearer tokens to accept."),
	plain("callbacks", source.ListOf("a list", source.String("a URL", spec.CheckCallbackPrefix)),
		func(c *config) *[]string { return &c.Settings.Gateway.Callbacks },
		"The URLs at or below which an asynchronous call may ask for [its result](async.md#callbacks-and-follow-ups)."),
	custom("rate_limits", oneOrMore(rateLimitOptions.schema()), readRateLimits, "Limits on calls."),
}, declared(spec.WebKeys, func(c *config) *spec.Web { return &c.Settings.Gateway.Web }, nil)...)

func readGateway(d *decoder, c *config, field source.Field) {
	fields, _ := d.Mapping(field, "gateway: {routes: [{path: /api, function: hello}]}")
	c.gatewayPos = field.Key.Pos
	gatewayOptions.read(d, c, fields)
}

var routeOptions = options[spec.Route]{
	plain("host", source.String("text", nil), func(r *spec.Route) *string { return &r.Host },
		"The host to match. It may hold `{name}`."),
	plain("path", source.String("text", nil), func(r *spec.Route) *string { return &r.Path },
		"The path prefix to match. It may hold `{name}`."),
	custom("function", aName, readRouteFunction, "The function to call, unless `{name}` gives it."),
}

func readRouteFunction(d *decoder, r *spec.Route, field source.Field) {
	r.Function, _ = d.Text(field)
	d.routed = append(d.routed, field.Value)
}

func readRoutes(d *decoder, c *config, field source.Field) {
	for _, item := range field.Each() {
		c.Settings.Gateway.Routes = append(c.Settings.Gateway.Routes,
			routeOptions.readChecked(d, item, "{path: /api, function: hello}", (*spec.Route).Check))
	}
}

func (d *decoder) gatewayTag(field source.Field) string {
	tag := d.Name(field.Value, "tag", source.CheckName)
	if tag != "" {
		d.gatewayTags = append(d.gatewayTags, field.Value)
	}
	return tag
}

var rateSchema = source.StringSchema.With("pattern", "^[0-9]+/[smh]$").With("examples", []string{"100/s"})

var rateLimitOptions = options[spec.RateLimit]{
	custom("rate", shape{"`N/s`, `N/m`, `N/h`", rateSchema}, readRate,
		"How many calls each gateway takes in a second, a minute or an hour.").required(),
	plain("per", source.Either("gateway", "caller"), func(l *spec.RateLimit) *bool { return &l.PerCaller },
		"Who has a count of their own."),
	custom("tag", aName, func(d *decoder, l *spec.RateLimit, f source.Field) { l.Tag = d.gatewayTag(f) },
		"Confines the limit to one tag."),
}

func readRate(d *decoder, l *spec.RateLimit, field source.Field) {
	count, unit, _ := strings.Cut(field.Value.Text, "/")
	l.Calls, _ = strconv.Atoi(count)
	l.Period = spec.RatePeriods[unit]
	if l.Period == 0 || !source.IsDecimal(count) || l.Calls < 1 || l.Calls > spec.CountRange.Max {
		d.Refuse(field, "", "from 1 to 1000000 calls a second, minute or hour, as in 100/s, 5/m or 1000/h")
	}
}

func readRateLimits(d *decoder, c *config, field source.Field) {
	for _, item := range field.Each() {
		limit := rateLimitOptions.readChecked(d, item, "{rate: 100/s, per: caller}", func(l *spec.RateLimit) error {
			if l.Calls == 0 {
				return errors.New("a limit needs a rate")
			}
			return nil
		})
		c.Settings.Gateway.RateLimits = append(c.Settings.Gateway.RateLimits, limit)
	}
}

// settleGateway resolves the functions and workers that the gateway names, once the whole file is read.
func (d *decoder) settleGateway(c *config) {
	var names, labels []string
	for _, name := range slices.Sorted(maps.Keys(c.Functions)) {
		names = append(names, name)
		if err := spec.CheckStreams(name, c.Functions[name], c.Settings.TagFrom); err != nil {
			d.Errorf(c.FunctionPos[name], "", "%v", err)
		}
	}
	for _, n := range d.routed {
		if !slices.Contains(names, n.Text) && !slices.Contains(names, spec.AnyFunction) {
			d.reportUndefined(n, names, "no function is named %s", n)
		}
	}
	for _, w := range c.Workers {
		if w.Platform != nil && c.management != nil {
			labels = append(labels, w.Label)
			if w.Label == c.management.Text {
				c.Settings.Gateway.Management = &spec.Platform{
					Kind:         w.Platform.Kind,
					URL:          w.Platform.URL,
					CA:           w.Platform.CA,
					ServerName:   w.Platform.ServerName,
					Host:         w.Platform.Host,
					Fingerprints: w.Platform.Fingerprints,
					KeepAlive:    w.Platform.KeepAlive,
				}
				d.warnOfBypassedProxy(c.management.Pos, w.Platform.URL, "send management requests to the platform itself")
			}
		}
	}
	if c.management != nil && c.Settings.Gateway.Management == nil {
		d.Errorf(c.management.Pos, source.Suggest(c.management.Text, labels),
			"management takes the label of a worker with a platform, found %s", c.management)
	}
	if err := c.Settings.Gateway.Check(); err != nil && d.Report.Errors() == 0 {
		d.Errorf(c.gatewayPos, "", "%v", err)
	}
}
