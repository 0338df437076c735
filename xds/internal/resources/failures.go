package resources

import (
	"fmt"
	"slices"

	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/config/accesslog/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	celv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/access_loggers/filters/cel/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
)

// failureRoute answers with one of Tappet's errors. The message is in Envoy's format language.
func failureRoute(tag string, failure wire.Failure, message string) *routev3.Route {
	return &routev3.Route{
		Name:  tag,
		Match: anyPath(),
		ResponseHeadersToAdd: []*corev3.HeaderValueOption{
			setHeader(wire.ErrorHeader, failure.Code), setHeader("content-type", "application/json"),
		},
		Action: &routev3.Route_DirectResponse{DirectResponse: &routev3.DirectResponseAction{
			Status: uint32(failure.Status), BodyFormat: failureBody(failure, message),
		}},
	}
}

func failureBody(failure wire.Failure, message string) *corev3.SubstitutionFormatString {
	return &corev3.SubstitutionFormatString{OmitEmptyValues: true, Format: &corev3.SubstitutionFormatString_JsonFormat{
		JsonFormat: textFields("error", failure.Code, "message", message),
	}}
}

func mapFailure(when *accesslogv3.AccessLogFilter, failure wire.Failure, message string) *hcmv3.ResponseMapper {
	mapper := &hcmv3.ResponseMapper{
		Filter:             when,
		StatusCode:         uint32Of(failure.Status),
		HeadersToAdd:       []*corev3.HeaderValueOption{setHeader(wire.ErrorHeader, failure.Code)},
		BodyFormatOverride: failureBody(failure, message),
	}
	if failure.Status == 503 {
		mapper.HeadersToAdd = append(mapper.HeadersToAdd, setHeader("retry-after", "1"))
	}
	return mapper
}

// brokenAttempts come first among the mappers, so that no later one can claim that such a call never ran.
func brokenAttempts() []*hcmv3.ResponseMapper {
	return []*hcmv3.ResponseMapper{timedOut(flagged("UT")), connectionLost(connectionBroke())}
}

func timedOut(when *accesslogv3.AccessLogFilter) *hcmv3.ResponseMapper {
	return mapFailure(when, wire.Timeout, "the worker gave no answer in time; the call may have run")
}

func connectionBroke() *accesslogv3.AccessLogFilter { return flagged("UC", "UR", "UPE", "LR", "UF") }

func connectionLost(when *accesslogv3.AccessLogFilter) *hcmv3.ResponseMapper {
	return mapFailure(when, wire.ConnectionLost, "the connection to the worker was lost; the call may have run")
}

// conflictStatus is how a route says wire.TagConflict to gatewayFailures. No caller sees it.
const conflictStatus = 409

// gatewayFailures turns each reply that Envoy makes up into one of Tappet's errors.
func gatewayFailures(proxy node.Proxy) *hcmv3.LocalReplyConfig {
	var current []*hcmv3.ResponseMapper
	unexplained := "response.code_details != 'direct_response'"
	if proxy.CurrentListeners() {
		current = currentFailures()
		unexplained = "!(response.code_details in ['direct_response', 'lua_response', 'health_check_ok', " +
			"'health_check_failed', '" + node.SupervisorDetails + "'])"
	}
	malformed := mapFailure(holds(unexplained),
		wire.BadRequest, "the gateway cannot take this request: %RESPONSE_CODE_DETAILS%")
	malformed.StatusCode = nil
	return &hcmv3.LocalReplyConfig{Mappers: append(slices.Concat(brokenAttempts(), current),
		noWorker(flagged("UH", "NC")),
		mapFailure(holds("response.code_details.contains('overload')"),
			wire.Overloaded, "the gateway is out of memory for requests"),
		mapFailure(
			holds(fmt.Sprint("response.code == ", conflictStatus)),
			wire.TagConflict,
			`the function is pinned to the tag "%ROUTE_NAME%", and the call names "%REQ(`+wire.NamedTagHeader+"?"+wire.TagHeader+`):200%"`,
		),
		mapFailure(holds("response.code == 413"), wire.TooLarge, "the request body is larger than the max_body setting"),
		mapFailure(holds("response.code_details.contains('response_payload_too_large')"),
			wire.FunctionFailed, "the reply is too large for an OpenWhisk client; the call has run"),
		mapFailure(holds("response.code_details.contains('rbac_access_denied')"),
			wire.Forbidden, `the caller may not use the tag "%ROUTE_NAME%"`),
		mapFailure(holds("response.code_details.contains('jwt_authn')"),
			wire.Unauthenticated, "the token is not accepted: %LOCAL_REPLY_BODY%"),
		mapFailure(holds("response.code == 401 && response.code_details != 'direct_response'"),
			wire.Unauthenticated, "the key is not known"),
		mapFailure(holds("response.code_details == 'local_rate_limited'"), wire.RateLimited, "the call is over a rate limit"),
		malformed,
	)}
}

func noWorker(when *accesslogv3.AccessLogFilter) *hcmv3.ResponseMapper {
	return mapFailure(when, wire.NoWorker, `no worker that the tag "%ROUTE_NAME%" permits can take the call`+whyFormat)
}

// currentFailures are those that the first release's listeners do not know.
func currentFailures() []*hcmv3.ResponseMapper {
	forQueue := noWorker(allHold(flagged("UH", "NC"), holds("'"+wire.BackgroundHeader+"' in request.headers")))
	forQueue.HeadersToAdd = append(forQueue.HeadersToAdd, setHeader(wire.RanOnHeader, ranFormat))
	return []*hcmv3.ResponseMapper{
		forQueue,
		mapFailure(holds(fmt.Sprintf("response.code == 408 && ('%s' in request.headers || '%s' in request.headers)",
			wire.StreamHeader, handedOverHeader)),
			wire.Timeout, "the request was not sent within the gateway's --upload-timeout; the call may have run"),
		mapFailure(holds("response.code_details.contains('exceeded_retry_buffer')"),
			wire.NoWorker, "workers refused the call until its start could be kept no longer"),
		mapFailure(holds("response.code_details in ['http1.codec_error', 'http1.invalid_url']"), wire.BadRequest,
			"the request is not valid HTTP/1.1; in a path or a query, all but visible ASCII must be percent-encoded"),
		mapFailure(holds("response.code == 404 && response.code_details != 'direct_response'"),
			wire.UnknownFunction, "the request's target is not a path"),
	}
}

// relayFailures reports as a refusal only what proves that nothing ran: a walk that ended, or one that is not there.
func relayFailures() *hcmv3.LocalReplyConfig {
	return &hcmv3.LocalReplyConfig{Mappers: append(brokenAttempts(),
		refusal(flagged("UH", "NC", "NR"), wire.Exhausted),
		refusal(holds("response.code_details.contains('overload')"), wire.Exhausted),
	)}
}

func refusal(when *accesslogv3.AccessLogFilter, reason wire.Reason) *hcmv3.ResponseMapper {
	return &hcmv3.ResponseMapper{Filter: when, StatusCode: uint32Of(503), HeadersToAdd: []*corev3.HeaderValueOption{
		setHeader(wire.RefusedHeader, string(reason)),
		setHeader(wire.WhyHeader, whyFormat),
		setHeader(wire.RanHeader, ranFormat),
	}}
}

func allHold(filters ...*accesslogv3.AccessLogFilter) *accesslogv3.AccessLogFilter {
	return &accesslogv3.AccessLogFilter{FilterSpecifier: &accesslogv3.AccessLogFilter_AndFilter{
		AndFilter: &accesslogv3.AndFilter{Filters: filters},
	}}
}

func flagged(flags ...string) *accesslogv3.AccessLogFilter {
	return &accesslogv3.AccessLogFilter{FilterSpecifier: &accesslogv3.AccessLogFilter_ResponseFlagFilter{
		ResponseFlagFilter: &accesslogv3.ResponseFlagFilter{Flags: flags},
	}}
}

func holds(expression string) *accesslogv3.AccessLogFilter {
	return &accesslogv3.AccessLogFilter{
		FilterSpecifier: &accesslogv3.AccessLogFilter_ExtensionFilter{ExtensionFilter: &accesslogv3.ExtensionFilter{
			Name: "envoy.access_loggers.extension_filters.cel",
			ConfigType: &accesslogv3.ExtensionFilter_TypedConfig{
				TypedConfig: typed(&celv3.ExpressionFilter{Expression: expression}),
			},
		}},
	}
}
