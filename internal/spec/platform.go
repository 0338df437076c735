package spec

import (
	"cmp"
	"strings"
	"time"
)

// Platform is another FaaS, which a worker stands for.
type Platform struct {
	Kind PlatformKind `json:"kind"`
	// URL is empty if Service is set.
	URL       string `json:"url,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Domain    string `json:"domain,omitempty"`
	// Path and Host are templates, and Health is a path or "tcp". Each replaces the kind's own.
	Path   string `json:"path,omitempty"`
	Host   string `json:"host,omitempty"`
	Health string `json:"health,omitempty"`
	// Functions lists what it has, by its own names. With none, it may have anything.
	Functions   []string    `json:"functions,omitempty"`
	Credentials Credentials `json:"credentials,omitzero"`
	// CA is PEM.
	CA         string `json:"ca,omitempty"`
	ServerName string `json:"server_name,omitempty"`
	// Fingerprints are those of the only certificates to trust, as they were written.
	Fingerprints []string `json:"fingerprint,omitempty" feature:"fingerprint"`
	// KeepAlive replaces DefaultKeepAlive.
	KeepAlive time.Duration `json:"keep_alive,omitempty" feature:"keep_alive"`
	// Login replaces Fission's own path for that.
	Login string `json:"login,omitempty" feature:"login"`
	// Load is LocalLoad, or a URL that gives the figure for capacity_used.
	Load string `json:"load,omitempty"`

	// Direct says that proxies reach it with no invoker.
	Direct bool `json:"direct,omitempty"`
	// Service is a Consul service, each of whose instances is such a worker.
	Service string `json:"service,omitempty"`
}

// Credentials say where a secret is. It is read where it is used, and never stored or sent.
type Credentials struct {
	File string `json:"file,omitempty"`
	Env  string `json:"env,omitempty"`
	// Header takes the secret as it is, in place of Authorization.
	Header string `json:"header,omitempty"`
}

// PlatformKind says how a platform is called.
type PlatformKind string

// Each of these has a Dialect. PlainHTTP is any server that takes a function's name in its path or host.
const (
	OpenFaaS  PlatformKind = "openfaas"
	OpenWhisk PlatformKind = "openwhisk"
	Knative   PlatformKind = "knative"
	Fission   PlatformKind = "fission"
	PlainHTTP PlatformKind = "http"
)

// PlatformKinds returns the values that a kind may take.
func PlatformKinds() []PlatformKind {
	return []PlatformKind{OpenFaaS, OpenWhisk, Knative, Fission, PlainHTTP}
}

const (
	// AnyFunction is the name of the function that stands for whatever the platforms have.
	AnyFunction = "*"
	// TCPHealth counts a platform as healthy while it takes connections.
	TCPHealth = "tcp"
	// LocalLoad takes the invoker's own machine for the platform's.
	LocalLoad = "local"

	// DefaultKeepAlive is how long a connection is kept for the next call. If the server closed it just as a call was
	// sent, nobody could tell whether that ran. So this is below the shortest idle timeout that servers use, a second.
	DefaultKeepAlive = 500 * time.Millisecond

	fissionLogin       = "/auth/login"
	knativeDomain      = "svc.cluster.local"
	maxListedFunctions = 500
)

// Dialect is a platform's way of being called, with the kind's defaults filled in.
type Dialect struct {
	// Path and AsyncPath may hold {name} and {path}, and Host {name}. AsyncPath is empty if there are no such calls.
	Path, AsyncPath, Host string
	Health                string
	// Lookup answers 404 for a function that the platform lacks. It is empty if nothing does.
	Lookup string
	// Scheme goes before the secret in Authorization.
	// It is empty if calls need none, and would only show it to the function.
	Scheme string
	// Guarded answers a GET with 401 if the credentials are wrong, and runs nothing. It is empty if no path does.
	Guarded string
	// Login exchanges a user and a password for a token. Activations is followed by an activation's id.
	// Each is empty for all kinds but one.
	Login, Activations string
}

// Dialect returns how the platform is called.
func (p *Platform) Dialect() Dialect {
	d := Dialect{Path: "/{name}{path}", Health: TCPHealth, Scheme: "Bearer"}
	switch p.Kind {
	case OpenFaaS:
		call, lookup := "function/{name}", "/system/function/{name}"
		if p.Namespace != "" {
			call, lookup = call+"."+p.Namespace, lookup+"?namespace="+p.Namespace
		}
		d = Dialect{
			Path: "/" + call + "{path}", AsyncPath: "/async-" + call + "{path}", Health: "/healthz",
			Lookup: lookup, Guarded: "/system/info",
		}
	case OpenWhisk:
		namespace := "/api/v1/namespaces/" + cmp.Or(p.Namespace, "_")
		action := namespace + "/actions/{name}"
		d = Dialect{
			Path: action + "?blocking=true&result=true", AsyncPath: action + "?blocking=false", Health: "/ping", Scheme: "Basic",
			Guarded: "/api/v1/namespaces", Activations: namespace + "/activations/",
		}
	case Knative:
		d.Path = "{path}"
		d.Host = "{name}." + cmp.Or(p.Namespace, "default") + "." + cmp.Or(p.Domain, knativeDomain)
	case Fission:
		// A longer path may be another function's trigger.
		d.Path, d.Health = "/{name}", "/router-healthz"
		d.Guarded = "/_version"
		d.Login = cmp.Or(p.Login, fissionLogin)
	}
	d.Path = cmp.Or(p.Path, d.Path)
	d.Host = cmp.Or(p.Host, d.Host)
	d.Health = cmp.Or(p.Health, d.Health)
	return d
}

// StatesTrust reports whether a key says which certificates to accept, and so implies HTTPS.
func (p *Platform) StatesTrust() bool {
	return p.CA != "" || p.ServerName != "" || len(p.Fingerprints) > 0
}

// HexFingerprints returns the fingerprints in lower case, with no colons.
func (p *Platform) HexFingerprints() (digests []string) {
	for _, written := range p.Fingerprints {
		digests = append(digests, strings.ToLower(strings.ReplaceAll(written, ":", "")))
	}
	return digests
}

// NameOn returns what a worker's platform calls the function.
// An instance of a service goes by that service's label, its first set.
func (f Function) NameOn(name string, worker Profile) string {
	return cmp.Or(f.Names[worker.NamesKey()], f.Names[string(worker.Platform.Kind)], name)
}

// NamesKey is the worker's key in a function's Names.
func (p Profile) NamesKey() string {
	if p.Platform.Service != "" {
		return p.Sets[0]
	}
	return p.Label
}

// Direct reports whether proxies reach the worker with no invoker.
func (p Profile) Direct() bool { return p.Platform != nil && p.Platform.Direct }

// Aliases maps each name by which a platform knows a listed function, in lower case and with dots for slashes,
// to that function.
// AnyFunction never stands for one of these, since that would get round the function's tag.
func Aliases(functions map[string]Function) map[string]string {
	aliases := map[string]string{}
	for name, f := range functions {
		for _, other := range f.AllNames() {
			alias := strings.ToLower(strings.ReplaceAll(other, "/", "."))
			aliases[alias] = min(name, cmp.Or(aliases[alias], name))
		}
	}
	for name := range functions {
		delete(aliases, strings.ToLower(name))
	}
	return aliases
}
