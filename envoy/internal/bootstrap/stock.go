package bootstrap

import (
	"encoding/json"
	"fmt"
	"net"
	"path"
	"strconv"

	"tappet/internal/protocol/node"
)

// Stock describes an Envoy that somebody else runs.
type Stock struct {
	Proxy   node.Proxy
	MaxHeap int64
	// ControlPlanes are HOST:PORT.
	ControlPlanes []string
	// These are paths as that Envoy sees them, and may be empty.
	Certs, ServingCert, ServingKey string
}

// ForStock returns a bootstrap that needs no supervisor, and has no admin interface.
func ForStock(s Stock) ([]byte, error) {
	endpoints := list{}
	for _, address := range s.ControlPlanes {
		host, service, _ := net.SplitHostPort(address)
		port, err := strconv.ParseUint(service, 10, 16)
		if err != nil {
			return nil, fmt.Errorf("the control plane %q has no port number", address)
		}
		endpoints = append(endpoints, endpoint(host, uint16(port)))
	}
	control := controlCluster(s.Proxy)
	delete(control, "eds_cluster_config")
	control["type"] = "STRICT_DNS"
	control["dns_lookup_family"] = "V4_PREFERRED"
	control["load_assignment"] = assignment(endpoints)

	file := func(parts ...string) object { return object{"filename": path.Join(parts...)} }
	secrets := list{}
	if s.Certs != "" {
		secrets = append(secrets,
			object{
				"name":            node.IdentitySecret,
				"tls_certificate": object{"certificate_chain": file(s.Certs, "cert.pem"), "private_key": file(s.Certs, "key.pem")},
			},
			object{"name": node.TrustSecret, "validation_context": object{"trusted_ca": file(s.Certs, "ca.pem")}})
	}
	if s.ServingCert != "" {
		secrets = append(secrets, object{
			"name":            node.ServingSecret,
			"tls_certificate": object{"certificate_chain": file(s.ServingCert), "private_key": file(s.ServingKey)},
		})
	}
	content := supervised(s.Proxy, s.MaxHeap, maxConnections)
	delete(content, "admin")
	content["static_resources"] = object{"clusters": list{control}, "secrets": secrets}
	return json.MarshalIndent(content, "", "  ")
}
