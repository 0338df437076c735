// Package node is what an Envoy, its supervisor and the control plane agree on: node metadata, names and sockets.
package node

import (
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

// Proxy is what an Envoy tells the control plane about itself, as its node's metadata.
type Proxy struct {
	// Role is spec.RoleGateway or spec.RoleController.
	Role  spec.Role `json:"role"`
	Label string    `json:"label"`
	Zone  string    `json:"zone,omitempty"`
	// Listen is the IP address and port on which it takes calls.
	Listen string `json:"listen"`
	// Address is where others reach that.
	Address string `json:"address"`
	// TLS says that it has SecretFiles, and speaks mutual TLS to other roles.
	TLS bool `json:"tls,omitempty"`
	// Linux says that it has Linux's socket options.
	Linux bool `json:"linux,omitempty"`
	// Stock says that it has no supervisor, and that its bootstrap holds its secrets.
	Stock bool `json:"stock,omitempty"`
	// Protocol is the wire.Protocol of its supervisor, which then relays its xDS and, in a gateway, has a waiting room.
	Protocol int `json:"protocol,omitempty"`
	// Listeners is what a stock Envoy gives in place of that, to get the listeners that a supervisor would write.
	Listeners int `json:"listeners,omitempty"`
	// Roots is the file of the certificates that its machine trusts.
	Roots string `json:"roots,omitempty"`

	// The rest is for a gateway. HTTPS says that it has ServingSecret, for callers.
	HTTPS bool `json:"https,omitempty"`
	// ProxyProtocol lets a caller's connection begin with a PROXY header.
	ProxyProtocol bool `json:"proxy_protocol,omitempty"`
	// UploadTimeout replaces DefaultUploadTimeout.
	UploadTimeout time.Duration `json:"upload_timeout,omitempty"`
	// AccessLog is a file, or "-" for standard output.
	AccessLog string `json:"access_log,omitempty"`
	// Collector is the URL that takes its traces, by OTLP over HTTP.
	Collector    string  `json:"collector,omitempty"`
	TracePercent float64 `json:"trace_percent,omitempty"`
	// CollectorHeaders are for ParseHeaders. They may hold a secret, so they stay with the supervisor.
	CollectorHeaders string `json:"-"`
}

// HasRoom reports whether it is a gateway with a waiting room.
func (p Proxy) HasRoom() bool { return p.Role == spec.RoleGateway && p.Protocol >= wire.Protocol }

// CurrentListeners is false for a proxy that must keep the first release's.
func (p Proxy) CurrentListeners() bool { return max(p.Protocol, p.Listeners) >= wire.Protocol }

// DefaultUploadTimeout is how long a caller may take to send a request.
const DefaultUploadTimeout = 5 * time.Minute

// Names that a proxy's bootstrap and its dynamic configuration share.
const (
	// ControlCluster leads to the control planes.
	ControlCluster = "tappet.control"
	// CallStats prefixes the statistics of the listener that takes calls from other processes.
	CallStats = "calls"
	// ExpectCluster leads to ExpectListener, in a gateway that has a supervisor.
	ExpectCluster  = "tappet.expect"
	ExpectListener = "expect"
	// IdentitySecret and TrustSecret are served by SDS from files in Envoy's working directory.
	IdentitySecret = "identity"
	TrustSecret    = "trust"
	ServingSecret  = "serving"
)

// AdminSocket is Envoy's admin interface, in its working directory.
const AdminSocket = "admin.sock"

const (
	// TracesPath follows a collector's URL.
	TracesPath = "/v1/traces"
	// ReportDelay is how long a proxy may keep what it reports to its control plane.
	ReportDelay = 200 * time.Millisecond
)

// What a gateway's Envoy and its count of each caller's calls agree on.
const (
	// QuotaSocket is the supervisor's, in Envoy's working directory. QuotaKey is the gRPC metadata with the limit.
	QuotaSocket = "quota.sock"
	QuotaKey    = "x-tappet-limit"
	// PeerAttribute is the address and port of whoever has connected.
	PeerAttribute = "source.address"
	// QuotaTimeout bounds how long a frozen supervisor delays a call.
	QuotaTimeout = 500 * time.Millisecond
)

// UsualRoots is where systems keep the certificates that they trust.
var UsualRoots = []string{
	"/etc/ssl/certs/ca-certificates.crt",
	"/etc/pki/tls/certs/ca-bundle.crt",
	"/etc/ssl/ca-bundle.pem",
	"/etc/ssl/cert.pem",
}

// SecretFile is where Envoy reads the named secret.
func SecretFile(name string) string { return "./" + name + ".json" }
