package wire

import "tappet/internal/pki"

// Proxy is what an Envoy tells the control plane about itself, as its node's metadata.
type Proxy struct {
	// Role is pki.Gateway or pki.Controller.
	Role  pki.Role `json:"role"`
	Label string   `json:"label"`
	Zone  string   `json:"zone,omitempty"`
	// Listen is the IP address and port on which it takes calls.
	Listen string `json:"listen"`
	// Address is where others reach that.
	Address string `json:"address"`
	// TLS says that it has SecretFiles, and speaks mutual TLS to other roles.
	TLS bool `json:"tls,omitempty"`
	// Linux says that it has Linux's socket options.
	Linux bool `json:"linux,omitempty"`
}

// Names that a proxy's bootstrap and its dynamic configuration share.
const (
	// ControlCluster leads to the control planes.
	ControlCluster = "tappet.control"
	// CallStats prefixes the statistics of the listener that takes calls from other processes.
	CallStats = "calls"
	// IdentitySecret and TrustSecret are served by SDS from files in Envoy's working directory.
	IdentitySecret = "identity"
	TrustSecret    = "trust"
)

// SecretFile is where Envoy reads the named secret.
func SecretFile(name string) string { return "./" + name + ".json" }
