// Package resources writes the model as Envoy's clusters, endpoints, routes and listeners.
package resources

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/netip"
	"strings"

	mutationv3 "github.com/envoyproxy/go-control-plane/envoy/config/common/mutation_rules/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// Resource is one Envoy resource, ready to send. Its version is a hash of its content.
type Resource struct {
	Name    string
	Version string
	Body    *anypb.Any
}

type (
	mutations     = []*mutationv3.HeaderMutation
	headerOptions = []*corev3.HeaderValueOption
	filterConfigs = map[string]*anypb.Any
)

func pack(name string, message proto.Message) Resource {
	body := typed(message)
	sum := sha256.Sum256(body.Value)
	return Resource{name, hex.EncodeToString(sum[:10]), body}
}

// typed marshals in a fixed order, so that every control plane gives equal content an equal version.
func typed(message proto.Message) *anypb.Any {
	body := new(anypb.Any)
	if err := anypb.MarshalFrom(body, message, proto.MarshalOptions{Deterministic: true}); err != nil {
		// Only invalid UTF-8 can fail here, and every label, tag and name was checked on the way in.
		panic(fmt.Sprintf("marshal %T: %v", message, err))
	}
	return body
}

func extension(name string, config proto.Message) *corev3.TypedExtensionConfig {
	return &corev3.TypedExtensionConfig{Name: name, TypedConfig: typed(config)}
}

func uint32Of(n int) *wrapperspb.UInt32Value { return wrapperspb.UInt32(uint32(n)) }

// fromADS never times out: a proxy that went on without its routes or endpoints would turn calls away.
func fromADS() *corev3.ConfigSource {
	return &corev3.ConfigSource{
		ResourceApiVersion:    corev3.ApiVersion_V3,
		ConfigSourceSpecifier: &corev3.ConfigSource_Ads{Ads: &corev3.AggregatedConfigSource{}},
		InitialFetchTimeout:   durationpb.New(0),
	}
}

// socketAddress panics unless it is given an IP address and port.
// Package xds refuses any other member or proxy with an error, before it translates anything.
func socketAddress(address string) *corev3.Address {
	parsed := netip.MustParseAddrPort(address)
	return hostAddress(parsed.Addr().String(), int(parsed.Port()))
}

func hostAddress(host string, port int) *corev3.Address {
	return &corev3.Address{Address: &corev3.Address_SocketAddress{SocketAddress: &corev3.SocketAddress{
		Address:       host,
		PortSpecifier: &corev3.SocketAddress_PortValue{PortValue: uint32(port)},
	}}}
}

func internalAddress(listener string) *corev3.Address {
	return &corev3.Address{
		Address: &corev3.Address_EnvoyInternalAddress{EnvoyInternalAddress: &corev3.EnvoyInternalAddress{
			AddressNameSpecifier: &corev3.EnvoyInternalAddress_ServerListenerName{ServerListenerName: listener},
		}},
	}
}

// setHeader takes a value in Envoy's format language.
func setHeader(name, format string) *corev3.HeaderValueOption {
	return &corev3.HeaderValueOption{
		Header:       &corev3.HeaderValue{Key: name, Value: format},
		AppendAction: corev3.HeaderValueOption_OVERWRITE_IF_EXISTS_OR_ADD,
	}
}

// literally writes text in Envoy's format language.
func literally(text string) string { return strings.ReplaceAll(text, "%", "%%") }
