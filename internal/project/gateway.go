package project

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"tappet/internal/source"
	"tappet/internal/spec"
)

var gatewayOptions = options[config]{
	"routes": readRoutes,
	"namespace": func(d *decoder, c *config, f source.Field) {
		c.Settings.Gateway.Namespace = d.checkedText(f, spec.CheckDNSName)
	},
	"management":  func(d *decoder, c *config, f source.Field) { c.management = f.Value },
	"keys":        readKeys,
	"jwt":         readJWT,
	"rate_limits": readRateLimits,
}

func readGateway(d *decoder, c *config, field source.Field) {
	fields, _ := d.mapping(field, "gateway: {routes: [{path: /api, function: hello}]}")
	c.gatewayPos = field.Key.Pos
	gatewayOptions.read(d, c, fields)
}

// readChecked reads a mapping, and then checks it as a whole if its parts were good.
func readChecked[T any](
	d *decoder,
	field source.Field,
	example string,
	known options[T],
	check func(*T) error,
) (value T) {
	before := d.report.Errors()
	fields, _ := d.mapping(field, example)
	known.read(d, &value, fields)
	if d.report.Errors() == before {
		if err := check(&value); err != nil {
			d.errorf(field.Value.Pos, "for example: "+example, "%v", err)
		}
	}
	return value
}

var routeOptions = options[spec.Route]{
	"host": func(d *decoder, r *spec.Route, f source.Field) { r.Host, _ = d.text(f) },
	"path": func(d *decoder, r *spec.Route, f source.Field) { r.Path, _ = d.text(f) },
	"function": func(d *decoder, r *spec.Route, f source.Field) {
		r.Function, _ = d.text(f)
		d.routed = append(d.routed, f.Value)
	},
}

func readRoutes(d *decoder, c *config, field source.Field) {
	for _, item := range each(field) {
		c.Settings.Gateway.Routes = append(c.Settings.Gateway.Routes,
			readChecked(d, item, "{path: /api, function: hello}", routeOptions, (*spec.Route).Check))
	}
}

// key is an API key that is being read.
type key struct {
	secrets, tags []string
}

var keyOptions = options[key]{
	"file": func(d *decoder, k *key, f source.Field) {
		k.secrets = append(k.secrets, d.fileText(f, func(string) error { return nil }))
	},
	"env": func(d *decoder, k *key, f source.Field) {
		k.secrets = append(k.secrets, strings.TrimSpace(os.Getenv(d.checkedText(f, func(name string) error {
			if os.Getenv(name) == "" {
				return fmt.Errorf("the variable %s is not set", name)
			}
			return nil
		}))))
	},
	"tags": func(d *decoder, k *key, f source.Field) {
		if len(each(f)) == 0 {
			d.refuse(f, "leave it out to allow every tag", "at least one tag")
		}
		for _, item := range each(f) {
			k.tags = append(k.tags, d.gatewayTag(item))
		}
	},
}

func (d *decoder) gatewayTag(field source.Field) string {
	tag := d.name(field.Value, "tag", source.CheckName)
	if tag != "" {
		d.gatewayTags = append(d.gatewayTags, field.Value)
	}
	return tag
}

func readKeys(d *decoder, c *config, field source.Field) {
	const example = "keys: {billing: {file: billing.key, tags: [vault]}}"
	entries, ok := d.mapping(field, example)
	if ok && len(entries) == 0 {
		d.errorf(field.Key.Pos, "remove it to let anybody call", `"keys" is empty`)
	}
	for _, entry := range entries {
		name := d.name(entry.Key, "key", source.CheckName)
		if entry.Value.Kind != source.Mapping {
			d.errorf(entry.Value.Pos, "for example: "+example, "a key is given by its file or env, never written here")
			continue
		}
		readChecked(d, entry, example, keyOptions, func(k *key) error {
			if len(k.secrets) != 1 {
				return fmt.Errorf("the key %q needs either a file or an env", name)
			}
			stored, err := spec.NewKey(name, k.secrets[0])
			stored.Tags = k.tags
			c.Settings.Gateway.Keys = append(c.Settings.Gateway.Keys, stored)
			return err
		})
	}
}

var jwtOptions = options[spec.JWT]{
	"issuer": func(d *decoder, j *spec.JWT, f source.Field) { j.Issuer, _ = d.text(f) },
	"audiences": func(d *decoder, j *spec.JWT, f source.Field) {
		j.Audiences = d.texts(f, func(string) error { return nil })
	},
	"tags_claim": func(d *decoder, j *spec.JWT, f source.Field) {
		j.TagsClaim = d.name(f.Value, "claim", source.CheckName)
	},
	"jwks": func(d *decoder, j *spec.JWT, f source.Field) {
		if strings.Contains(f.Value.Text, "://") {
			j.JWKSURL = d.checkedText(f, spec.CheckWebAddress)
		} else {
			j.JWKS = d.fileText(f, spec.CheckJWKS)
		}
	},
}

func readJWT(d *decoder, c *config, field source.Field) {
	jwt := readChecked(d, field, `jwt: {issuer: "https://id.example.com", jwks: keys.json}`, jwtOptions, (*spec.JWT).Check)
	c.Settings.Gateway.JWT = &jwt
}

var rateLimitOptions = options[spec.RateLimit]{
	"tag": func(d *decoder, l *spec.RateLimit, f source.Field) { l.Tag = d.gatewayTag(f) },
	"per": func(d *decoder, l *spec.RateLimit, f source.Field) {
		l.PerCaller = word(d, f, "gateway", "caller") == "caller"
	},
	"rate": func(d *decoder, l *spec.RateLimit, f source.Field) {
		count, unit, _ := strings.Cut(f.Value.Text, "/")
		l.Calls, _ = strconv.Atoi(count)
		l.Period = spec.RatePeriods[unit]
		if l.Period == 0 || !decimal.MatchString(count) || l.Calls < 1 || l.Calls > spec.CountRange.Max {
			d.refuse(f, "", "from 1 to 1000000 calls a second, minute or hour, as in 100/s, 5/m or 1000/h")
		}
	},
}

func readRateLimits(d *decoder, c *config, field source.Field) {
	for _, item := range each(field) {
		c.Settings.Gateway.RateLimits = append(
			c.Settings.Gateway.RateLimits,
			readChecked(d, item, "{rate: 100/s, per: caller}", rateLimitOptions, func(l *spec.RateLimit) error {
				if l.Calls == 0 {
					return fmt.Errorf("a limit needs a rate")
				}
				return nil
			}),
		)
	}
}

// settleGateway follows the reading of the whole file.
func (d *decoder) settleGateway(c *config) {
	var names, labels []string
	for name := range c.Functions {
		names = append(names, name)
	}
	for _, n := range d.routed {
		if !slices.Contains(names, n.Text) && !slices.Contains(names, spec.AnyFunction) {
			d.errorf(n.Pos, source.Suggest(n.Text, names), "no function is named %s", n)
		}
	}
	for _, w := range c.Workers {
		if w.Platform != nil && c.management != nil {
			labels = append(labels, w.Label)
			if w.Label == c.management.Text {
				c.Settings.Gateway.Management = &spec.Platform{
					Kind:       w.Platform.Kind,
					URL:        w.Platform.URL,
					CA:         w.Platform.CA,
					ServerName: w.Platform.ServerName,
					Host:       w.Platform.Host,
				}
			}
		}
	}
	if c.management != nil && c.Settings.Gateway.Management == nil {
		d.errorf(c.management.Pos, source.Suggest(c.management.Text, labels),
			"management takes the label of a worker with a platform, found %s", c.management)
	}
	if err := c.Settings.Gateway.Check(); err != nil && d.report.Errors() == 0 {
		d.errorf(c.gatewayPos, "", "%v", err)
	}
}
