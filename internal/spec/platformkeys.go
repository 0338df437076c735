package spec

import (
	"time"

	"tappet/internal/source"
)

// PlatformKeys are the keys of a worker's platform. Direct is written among the worker's own keys.
var PlatformKeys = source.Keys[Platform]{
	source.Key[Platform, PlatformKind]{
		Name:     "kind",
		Field:    func(p *Platform) *PlatformKind { return &p.Kind },
		Takes:    source.OneOf(PlatformKinds()...),
		Required: true,
		Doc:      "Which platform it is.",
	},
	source.Key[Platform, string]{
		Name:  "url",
		Field: func(p *Platform) *string { return &p.URL },
		Takes: source.String("a URL", CheckURL),
		Doc: "Its gateway: `http` or `https`, with an optional base path. The name is looked up again for new " +
			"connections, or every 5 s if direct.",
	},
	source.Key[Platform, string]{
		Name:  "service",
		Field: func(p *Platform) *string { return &p.Service },
		Takes: source.AnyText("a DNS name", CheckDNSName),
		Doc:   "In place of `url`: a Consul service, each of whose instances is a direct worker.",
	},
	source.Key[Platform, string]{
		Name:  "namespace",
		Field: func(p *Platform) *string { return &p.Namespace },
		Takes: source.AnyText("a DNS name", CheckDNSName),
		Unset: "the kind's",
		Doc:   "For the kinds that have one. Knative's default is `default`.",
	},
	source.Key[Platform, string]{
		Name:    "domain",
		Field:   func(p *Platform) *string { return &p.Domain },
		Takes:   source.AnyText("a DNS name", CheckDNSName),
		Default: knativeDomain,
		Doc:     "Only for Knative.",
	},
	source.Key[Platform, string]{
		Name:  "path",
		Field: func(p *Platform) *string { return &p.Path },
		Takes: source.String("a template", CheckPathTemplate),
		Unset: "the kind's",
		Doc:   "A call's path, with `{name}` and `{path}`. Put it in quotes. OpenFaaS and OpenWhisk take none.",
	},
	source.Key[Platform, string]{
		Name:  "host",
		Field: func(p *Platform) *string { return &p.Host },
		Takes: source.String("a template", CheckHostTemplate),
		Unset: "the kind's",
		Doc:   "A call's host, with `{name}`. Put it in quotes.",
	},
	source.Key[Platform, string]{
		Name:  "health",
		Field: func(p *Platform) *string { return &p.Health },
		Takes: source.String("a path, or `tcp`", CheckHealth),
		Unset: "the kind's",
		Doc: "A path must answer 2xx. It is checked every second, and two failures in a row take the worker " +
			"out.",
	},
	source.Key[Platform, []string]{
		Name:  "functions",
		Field: func(p *Platform) *[]string { return &p.Functions },
		Takes: source.ListOf("a list of names", source.AnyText("a name", CheckPlatformName)),
		Unset: "any",
		Doc:   "Up to 500 names, the platform's own. The worker refuses all others.",
	},
	source.Key[Platform, Credentials]{
		Name:  "credentials",
		Field: func(p *Platform) *Credentials { return &p.Credentials },
		Takes: credentialsType,
		Doc: "`{file: PATH}` or `{env: NAME}`, holding `USER:PASSWORD` or a token, or a whole value such as " +
			"`Digest …`. With `header: NAME` it goes there as it is.",
	},
	source.Key[Platform, string]{
		Name:  "ca",
		Field: func(p *Platform) *string { return &p.CA },
		Takes: caType,
		Doc:   "A PEM file to trust in place of the system's certificates.",
	},
	source.Key[Platform, string]{
		Name:  "server_name",
		Field: func(p *Platform) *string { return &p.ServerName },
		Takes: source.AnyText("a DNS name", CheckDNSName),
		Unset: "the URL's host",
		Doc:   "The name to ask for, and to check in its certificate.",
	},
	source.Key[Platform, []string]{
		Name:  "fingerprint",
		Field: func(p *Platform) *[]string { return &p.Fingerprints },
		Takes: source.ListOf("a SHA-256, or a list", source.AnyText("a SHA-256", checkFingerprint)),
		Doc:   "Trusts [this certificate](platforms.md#certificates) and no other, whatever its names, issuer and dates.",
	},
	source.Key[Platform, string]{
		Name:    "login",
		Field:   func(p *Platform) *string { return &p.Login },
		Takes:   source.String("a path", checkLogin),
		Default: fissionLogin,
		Doc:     "Only for Fission: its `authUriPath`.",
	},
	source.Key[Platform, time.Duration]{
		Name:    "keep_alive",
		Field:   func(p *Platform) *time.Duration { return &p.KeepAlive },
		Takes:   source.Duration(keepAliveRange),
		Default: DefaultKeepAlive,
		Doc: "How long an idle connection is used again. Keep it a second below the platform's own idle timeout: a call " +
			"that is sent just as the platform closes gets 502.",
	},
	source.Key[Platform, string]{
		Name:  "load",
		Field: func(p *Platform) *string { return &p.Load },
		Takes: source.String("a URL, or `local`", CheckLoad),
		Doc: "The CPU percentage for `capacity_used`: a URL that answers with a number, or a Prometheus query " +
			"with one result; or `local` for the invoker's machine. A figure older than 5 s counts as 100.",
	},
}

var keepAliveRange = source.Range[time.Duration]{Min: time.Millisecond, Max: time.Hour, Text: "from 1ms to 1h"}

var platformType = source.Type[*Platform]{
	Doc:    "a mapping",
	Schema: source.Object(PlatformKeys.Info()),
	Check:  func(_ string, p *Platform) error { return p.Check() },
}

// caType is written as a file's name, and stored as that file's text.
var caType = source.Type[string]{
	Doc:    "a path",
	Schema: source.StringSchema,
	Check:  func(_, text string) error { return CheckCA(text) },
}

var credentialsKeys = source.Keys[Credentials]{
	source.Key[Credentials, string]{
		Name:  "file",
		Field: func(c *Credentials) *string { return &c.File },
		Takes: source.AnyText("a path", CheckPath),
		Doc:   "A file that holds the secret.",
	},
	source.Key[Credentials, string]{
		Name:  "env",
		Field: func(c *Credentials) *string { return &c.Env },
		Takes: source.String("a name", func(name string) error { return CheckEnv(name, "") }).CheckedBy(nil),
		Doc:   "A variable that holds the secret.",
	},
	source.Key[Credentials, string]{
		Name:  "header",
		Field: func(c *Credentials) *string { return &c.Header },
		Takes: source.String("a name", nil),
		Doc:   "A header to send it in as it is.",
	},
}

var credentialsType = source.Type[Credentials]{
	Doc:    "a mapping",
	Schema: source.Object(credentialsKeys.Info()),
	Read:   readCredentials,
	Check:  func(_ string, c Credentials) error { return credentialsKeys.Check(&c) },
}

func readCredentials(d *source.Decoder, c *Credentials, field source.Field) {
	// The value is not shown, since a mistaken one is probably the secret.
	if field.Value.Kind != source.Mapping {
		d.Errorf(field.Value.Pos, "for example: credentials: {file: wsk.auth}",
			"credentials says where the secret is, by file or env")
		return
	}
	credentialsKeys.Read(d, c, field.Value.Fields)
}
