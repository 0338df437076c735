// Package extproc reads and writes the messages of Envoy's external processing, for the services of a supervisor.
package extproc

import (
	"encoding/json"
	"net/http"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	extprocv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
)

// Header returns the call's headers, those that start with a colon too.
func Header(request *extprocv3.ProcessingRequest) http.Header {
	header := http.Header{}
	for _, field := range request.GetRequestHeaders().GetHeaders().GetHeaders() {
		header.Add(field.GetKey(), string(field.GetRawValue()))
	}
	return header
}

// Proceed lets the call go on, with these headers set.
func Proceed(headers map[string]string) *extprocv3.ProcessingResponse {
	return &extprocv3.ProcessingResponse{Response: &extprocv3.ProcessingResponse_RequestHeaders{
		RequestHeaders: &extprocv3.HeadersResponse{Response: &extprocv3.CommonResponse{HeaderMutation: setting(headers)}},
	}}
}

// Refuse moves the call on to the next entry of its walk.
func Refuse(reason string) *extprocv3.ProcessingResponse {
	return answer(http.StatusServiceUnavailable, map[string]string{wire.RefusedHeader: reason}, nil)
}

// Fail answers the call with an error that is worth another try.
func Fail(failure wire.Failure, message string) *extprocv3.ProcessingResponse {
	// Strings always encode.
	body, _ := json.Marshal(wire.ErrorBody{Error: failure.Code, Message: message})
	return answer(failure.Status, map[string]string{
		wire.ErrorHeader: failure.Code, "content-type": "application/json", "retry-after": "1",
	}, append(body, '\n'))
}

// AddHeader is for what Fail has returned.
func AddHeader(failure *extprocv3.ProcessingResponse, name, value string) {
	headers := failure.GetImmediateResponse().GetHeaders()
	headers.SetHeaders = append(headers.SetHeaders, setting(map[string]string{name: value}).GetSetHeaders()...)
}

func answer(status int, headers map[string]string, body []byte) *extprocv3.ProcessingResponse {
	return &extprocv3.ProcessingResponse{Response: &extprocv3.ProcessingResponse_ImmediateResponse{
		ImmediateResponse: &extprocv3.ImmediateResponse{
			Status:  &typev3.HttpStatus{Code: typev3.StatusCode(status)},
			Headers: setting(headers),
			Body:    body,
			Details: node.SupervisorDetails,
		},
	}}
}

func setting(headers map[string]string) *extprocv3.HeaderMutation {
	mutation := new(extprocv3.HeaderMutation)
	for name, value := range headers {
		mutation.SetHeaders = append(mutation.SetHeaders, &corev3.HeaderValueOption{
			Header:       &corev3.HeaderValue{Key: name, RawValue: []byte(value)},
			AppendAction: corev3.HeaderValueOption_OVERWRITE_IF_EXISTS_OR_ADD,
		})
	}
	return mutation
}
