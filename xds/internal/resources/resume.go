package resources

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	statev3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/common/set_filter_state/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	setstatev3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/set_filter_state/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	tracingv3 "github.com/envoyproxy/go-control-plane/envoy/type/tracing/v3"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/xds/internal/model"
)

// A shortcut changes the call's only copy of its headers. So what a later attempt or a log needs is kept first.

// resume is the cluster that puts those headers back, and hands the call to the routes.
const resume = "resume"

const keptHeaders = "tappet.headers"

// changedByShortcuts are the headers that a shortcut sets, and ours that a worker or the routes look at.
var changedByShortcuts = []string{
	":method", ":authority", ":path", "authorization", "content-type", "referer", "x-forwarded-host",
	wire.ForwardedPrefixHeader, wire.WorkerHeader, wire.NamedTagHeader, wire.PrefixHeader, wire.OuterPrefixHeader,
	wire.RefererHeader, chunkedHeader,
}

// kept is a value for the logs. Its key in the filter state is its operator's name and parameter.
type kept struct{ command, param string }

var (
	keptTag  = kept{"ROUTE_NAME", ""}
	keptPath = kept{"PATH", "NQ:PATH"}
	// keptForLog is by the access log's fields.
	keptForLog = map[string]kept{
		"tag": keptTag, "path": keptPath, "method": {"REQ", ":method"},
		"client": {"REQ", wire.ClientHeader}, "key": {"REQ", wire.KeyNameHeader}, "subject": {"REQ", wire.SubjectHeader},
	}
)

func (k kept) key() string { return "tappet." + k.command + strings.ReplaceAll(k.param, ":", ".") }

func (k kept) format() string {
	if k.param == "" {
		return "%" + k.command + "%"
	}
	return "%" + k.command + "(" + k.param + ")%"
}

// orAsItIs reads the value from the request, unless it has been kept.
func (k kept) orAsItIs() string {
	return fmt.Sprintf(
		`%%COALESCE({"operators": [{"command": "FILTER_STATE", "param": %q}, {"command": %q, "param": %q}]})%%`,
		k.key()+":PLAIN", k.command, k.param)
}

func keepAsAsked(proxy node.Proxy, shortcuts map[string]model.Shortcut) *setstatev3.Config {
	names := slices.Clone(changedByShortcuts)
	for _, shortcut := range shortcuts {
		names = append(names, cmp.Or(strings.ToLower(shortcut.Offer.Get("header")), "authorization"))
	}
	slices.Sort(names)
	lines := wire.ChosenTagHeader + " " + keptTag.format() + "\n"
	for _, name := range slices.Compact(names) {
		lines += name + " %REQ(" + name + ")%\n"
	}
	values := []kept{keptTag, keptPath}
	if proxy.AccessLog != "" {
		values = nil
		for _, field := range slices.Sorted(maps.Keys(keptForLog)) {
			values = append(values, keptForLog[field])
		}
	}
	config := &setstatev3.Config{OnRequestHeaders: []*statev3.FilterStateValue{stateValue(keptHeaders, lines)}}
	for _, value := range values {
		config.OnRequestHeaders = append(config.OnRequestHeaders, stateValue(value.key(), value.format()))
	}
	return config
}

func stateValue(key, format string) *statev3.FilterStateValue {
	return &statev3.FilterStateValue{
		Key:         &statev3.FilterStateValue_ObjectKey{ObjectKey: key},
		FactoryKey:  "envoy.string",
		SkipIfEmpty: true,
		Value: &statev3.FilterStateValue_FormatString{FormatString: &corev3.SubstitutionFormatString{
			OmitEmptyValues: true,
			Format:          &corev3.SubstitutionFormatString_TextFormatSource{TextFormatSource: inline(format)},
		}},
	}
}

func resumeCluster(name string) *clusterv3.Cluster {
	restore := &luav3.Lua{DefaultSourceCode: inline(script("kept", keptHeaders, "resume")), SharedVmId: resume}
	return filtered(internalCluster(name, replanListener), httpFilter(resume, restore), stampOffer(false))
}

func keptTags() []*tracingv3.CustomTag {
	state := func(k kept) string { return "%FILTER_STATE(" + k.key() + ":PLAIN)%" }
	return []*tracingv3.CustomTag{customTag(PathTag, state(keptPath)), customTag(TagTag, state(keptTag))}
}

// reportShortcuts does for the calls that end on a shortcut what the listener for direct workers does for the others.
func reportShortcuts(manager *hcmv3.HttpConnectionManager, proxy node.Proxy) {
	if !proxy.HasRoom() {
		return
	}
	// Only a shortcut sets this in a request, and resuming takes it out again.
	endedThere := requestHas(present(wire.WorkerHeader))
	ofRoute := func(field string) string { return "%METADATA(ROUTE:" + node.Metadata + ":" + field + ")%" }
	manager.AccessLog = append(manager.AccessLog,
		report(DirectLog, endedThere, append(keptTags(), customTag(OfferTag, ofRoute("offer")))...))
	failures := []*hcmv3.ResponseMapper{
		timedOut(allHold(endedThere, flagged("UMSDR"))), connectionLost(allHold(endedThere, connectionBroke())),
	}
	for _, failure := range failures {
		failure.HeadersToAdd = append(failure.HeadersToAdd,
			setHeader(wire.WorkerHeader, "%REQ("+wire.WorkerHeader+")%"), setHeader(wire.ZoneHeader, ofRoute("zone")))
	}
	manager.LocalReplyConfig.Mappers = append(failures, manager.LocalReplyConfig.Mappers...)
}
