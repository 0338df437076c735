package resources

import (
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	tlsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/transport_sockets/tls/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"tappet/internal/protocol/node"
	"tappet/internal/spec"
)

// upstreamTLS accepts only the certificate that stands for the chosen endpoint's label, zone and sets.
func upstreamTLS(proxy node.Proxy) *corev3.TransportSocket {
	common := commonTLS(proxy, node.IdentitySecret)
	common.ValidationContextType = &tlsv3.CommonTlsContext_ValidationContextSdsSecretConfig{
		ValidationContextSdsSecretConfig: secret(proxy, node.TrustSecret),
	}
	// In TLS 1.3 a client learns that it was rejected only after it has sent the call, too late to offer it elsewhere.
	common.TlsParams = &tlsv3.TlsParameters{TlsMaximumProtocolVersion: tlsv3.TlsParameters_TLSv1_2}
	return tlsSocket(&tlsv3.UpstreamTlsContext{
		CommonTlsContext: common, AutoHostSni: true, AutoSniSanValidation: true,
		// A resumed session would skip the check of the name.
		MaxSessionKeys: uint32Of(0),
	})
}

// gatewaysOnly admits no client but a gateway.
func gatewaysOnly(proxy node.Proxy) *corev3.TransportSocket {
	common := commonTLS(proxy, node.IdentitySecret)
	common.ValidationContextType = &tlsv3.CommonTlsContext_CombinedValidationContext{
		CombinedValidationContext: &tlsv3.CommonTlsContext_CombinedCertificateValidationContext{
			ValidationContextSdsSecretConfig: secret(proxy, node.TrustSecret),
			DefaultValidationContext: &tlsv3.CertificateValidationContext{
				MatchTypedSubjectAltNames: []*tlsv3.SubjectAltNameMatcher{{
					SanType: tlsv3.SubjectAltNameMatcher_URI,
					Matcher: startingWith(spec.RoleGateway.URIPrefix()),
				}},
			},
		},
	}
	return tlsSocket(&tlsv3.DownstreamTlsContext{
		CommonTlsContext: common, RequireClientCertificate: wrapperspb.Bool(true),
	})
}

func forCallers(proxy node.Proxy) *corev3.TransportSocket {
	common := commonTLS(proxy, node.ServingSecret)
	common.AlpnProtocols = []string{"h2", "http/1.1"}
	return tlsSocket(&tlsv3.DownstreamTlsContext{CommonTlsContext: common})
}

func commonTLS(proxy node.Proxy, certificate string) *tlsv3.CommonTlsContext {
	return &tlsv3.CommonTlsContext{TlsCertificateSdsSecretConfigs: []*tlsv3.SdsSecretConfig{secret(proxy, certificate)}}
}

func secret(proxy node.Proxy, name string) *tlsv3.SdsSecretConfig {
	if proxy.Stock {
		return &tlsv3.SdsSecretConfig{Name: name}
	}
	return &tlsv3.SdsSecretConfig{Name: name, SdsConfig: &corev3.ConfigSource{
		ConfigSourceSpecifier: &corev3.ConfigSource_PathConfigSource{
			PathConfigSource: &corev3.PathConfigSource{Path: node.SecretFile(name)},
		},
	}}
}

func tlsSocket(context proto.Message) *corev3.TransportSocket {
	return &corev3.TransportSocket{
		Name: "envoy.transport_sockets.tls", ConfigType: &corev3.TransportSocket_TypedConfig{TypedConfig: typed(context)},
	}
}
