package spec

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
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

// The kinds.
const (
	OpenFaaS  PlatformKind = "openfaas"
	OpenWhisk PlatformKind = "openwhisk"
	Knative   PlatformKind = "knative"
	Fission   PlatformKind = "fission"
	PlainHTTP PlatformKind = "http"
)

// PlatformKinds lists them.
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
}

// Dialect returns the platform's.
func (p *Platform) Dialect() Dialect {
	d := Dialect{Path: "/{name}{path}", Health: TCPHealth, Scheme: "Bearer"}
	switch p.Kind {
	case OpenFaaS:
		call, lookup := "function/{name}", "/system/function/{name}"
		if p.Namespace != "" {
			call, lookup = call+"."+p.Namespace, lookup+"?namespace="+p.Namespace
		}
		d = Dialect{Path: "/" + call + "{path}", AsyncPath: "/async-" + call + "{path}", Health: "/healthz", Lookup: lookup}
	case OpenWhisk:
		action := "/api/v1/namespaces/" + cmp.Or(p.Namespace, "_") + "/actions/{name}"
		d = Dialect{
			Path: action + "?blocking=true&result=true", AsyncPath: action + "?blocking=false", Health: "/ping", Scheme: "Basic",
		}
	case Knative:
		d.Path, d.Host = "{path}", "{name}."+cmp.Or(p.Namespace, "default")+"."+cmp.Or(p.Domain, "svc.cluster.local")
	case Fission:
		// A longer path may be another function's trigger.
		d.Path, d.Health = "/{name}", "/router-healthz"
	}
	d.Path, d.Host, d.Health = cmp.Or(p.Path, d.Path), cmp.Or(p.Host, d.Host), cmp.Or(p.Health, d.Health)
	return d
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

// Native reports whether the function has a definition that an invoker runs by itself.
func (f Function) Native() bool { return len(f.Command) > 0 || f.URL != "" || f.Image != "" }

// Aliases maps each name by which a platform knows a listed function, in lower case and with dots for slashes,
// to that function.
// AnyFunction never stands for one of these, since that would get round the function's tag.
func Aliases(functions map[string]Function) map[string]string {
	aliases := map[string]string{}
	for name, f := range functions {
		for _, other := range f.Names {
			alias := strings.ToLower(strings.ReplaceAll(other, "/", "."))
			aliases[alias] = min(name, cmp.Or(aliases[alias], name))
		}
	}
	for name := range functions {
		delete(aliases, strings.ToLower(name))
	}
	return aliases
}

var (
	platformName = regexp.MustCompile(`^\w[\w.@-]{0,99}(/\w[\w.@-]{0,99}){0,4}$`)
	dnsName      = regexp.MustCompile(`^[\w@-]{1,63}(\.[\w@-]{1,63}){0,9}$`)
	pathTemplate = regexp.MustCompile(`^(/[\w.~%@/-]*|\{name\}|[\w.~%@-])*(\{path\})?(\?[\w.~%@=&-]*)?$`)
)

// CheckPlatformName says why a platform cannot know a function by this name.
func CheckPlatformName(name string) error {
	if !platformName.MatchString(name) {
		return fmt.Errorf(
			`%.100q cannot be a name on a platform: write letters, digits, "_", ".", "@" and "-", with "/" only between parts`,
			name,
		)
	}
	return nil
}

// CheckDNSName says why text cannot be a host's name, or a part of one.
func CheckDNSName(text string) error {
	if !dnsName.MatchString(text) {
		return fmt.Errorf("%.100q is not a name such as example or example.com", text)
	}
	return nil
}

// CheckHostTemplate says why text cannot give a Host header.
func CheckHostTemplate(text string) error {
	host, port, _ := strings.Cut(strings.ReplaceAll(text, "{name}", "a"), ":")
	if CheckDNSName(host) != nil || strings.Trim(port, "0123456789") != "" {
		return fmt.Errorf("%.100q is not a host, such as {name}.example.com", text)
	}
	return nil
}

// CheckPathTemplate says why text cannot give a request's path.
func CheckPathTemplate(text string) error {
	if len(text) > 1000 || !pathTemplate.MatchString(text) || !strings.HasPrefix(text, "/") && text != "{path}" {
		return fmt.Errorf("%.100q is not a path, such as /run/{name}{path}: it starts with /, and {path} comes last", text)
	}
	return nil
}

// CheckCA says why text is not a list of certificates.
func CheckCA(text string) error {
	if strings.Contains(text, "PRIVATE KEY") {
		return errors.New("ca holds a private key: give only the certificates")
	}
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(text)) {
		return errors.New("ca holds no certificate in PEM")
	}
	return nil
}

// CheckWebAddress says why text cannot be fetched.
func CheckWebAddress(text string) error {
	base, _, _ := strings.Cut(text, "?")
	if _, err := url.Parse(text); err != nil {
		return errors.New("this is not a URL")
	}
	return CheckURL(base)
}

func ifStated(text string, check func(string) error) error {
	if text == "" {
		return nil
	}
	return check(text)
}

// Check returns the first thing that is wrong with the platform.
func (p *Platform) Check() error {
	c := p.Credentials
	switch {
	case !slices.Contains(PlatformKinds(), p.Kind):
		return fmt.Errorf("a platform needs a kind, one of %q", PlatformKinds())
	case (p.URL == "") == (p.Service == ""):
		return errors.New("a platform needs either a url or, on a direct worker, a service")
	case p.Service != "" && !p.Direct:
		return errors.New(`a service's instances have no invoker: add "direct: true"`)
	case p.Load != "" && p.Direct:
		return errors.New("load is read by an invoker, and a direct worker has none")
	case p.Domain != "" && p.Kind != Knative:
		return errors.New("domain is only for knative")
	case p.Namespace != "" && (p.Kind == Fission || p.Kind == PlainHTTP):
		return fmt.Errorf("namespace has no use with %s", p.Kind)
	case p.Path != "" && (p.Kind == OpenFaaS || p.Kind == OpenWhisk):
		return fmt.Errorf("%s has a path of its own: put a prefix in the url", p.Kind)
	case strings.HasPrefix(p.URL, "http:") && p.CA+p.ServerName != "":
		return errors.New("ca and server_name need an https url")
	case c != Credentials{} && (c.File == "") == (c.Env == ""):
		return errors.New("credentials need either a file or an env")
	case c.Header != "" && (!httpguts.ValidHeaderFieldName(c.Header) || strings.HasPrefix(strings.ToLower(c.Header),
		"x-tappet-")):
		return fmt.Errorf("%q cannot be the credentials' header", c.Header)
	case len(p.Functions) > maxListedFunctions:
		return fmt.Errorf("a platform may list at most %d functions", maxListedFunctions)
	}
	found := []error{
		ifStated(
			p.URL,
			CheckURL,
		),
		ifStated(p.Namespace, CheckDNSName),
		ifStated(p.Domain, CheckDNSName),
		ifStated(p.ServerName, CheckDNSName),
		ifStated(p.Service, CheckDNSName),
		ifStated(p.Path, CheckPathTemplate),
		ifStated(p.Host,
			CheckHostTemplate),
		ifStated(p.CA, CheckCA),
		ifStated(p.Health, CheckHealth),
		ifStated(p.Load, CheckLoad),
		ifStated(c.File, CheckPath),
	}
	for _, name := range p.Functions {
		found = append(found, CheckPlatformName(name))
	}
	return cmp.Or(found...)
}

// CheckHealth says why text cannot be a platform's health check.
func CheckHealth(text string) error {
	if text != TCPHealth && CheckReady(text) != nil {
		return errors.New("health takes a path, such as /healthz, or tcp")
	}
	return nil
}

// CheckLoad says why text cannot give a platform's load.
func CheckLoad(text string) error {
	if text != LocalLoad && CheckWebAddress(text) != nil {
		return errors.New("load takes a URL with no password, or local")
	}
	return nil
}
