package contract

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-lambda-go/events"

	"tappet/internal/spec"
)

const eventTime = "02/Jan/2006:15:04:05 -0700"

func encodeEvent(format spec.Event, id string, r *http.Request, body []byte) ([]byte, error) {
	if format == spec.EventRaw {
		if len(bytes.TrimSpace(body)) == 0 {
			return []byte("{}"), nil
		} else if !json.Valid(body) {
			return nil, errors.New("this function takes JSON, or no body")
		}
		return body, nil
	}
	text, binary := string(body), !utf8.Valid(body)
	if binary {
		text = base64.StdEncoding.EncodeToString(body)
	}
	header := r.Header.Clone()
	header.Set("Host", r.Host)
	if format == spec.EventHTTPv1 {
		event := eventV1(id, r, header)
		event.Body, event.IsBase64Encoded = text, binary
		return json.Marshal(event)
	}
	event := eventV2(id, r, header)
	event.Body, event.IsBase64Encoded = text, binary
	return json.Marshal(event)
}

// sourceIP is the last address that a proxy added, since the caller may have written the others.
func sourceIP(header http.Header) string {
	chain := strings.Join(header["X-Forwarded-For"], ",")
	return cmp.Or(strings.TrimSpace(chain[strings.LastIndex(chain, ",")+1:]), "127.0.0.1")
}

func eventV2(id string, r *http.Request, header http.Header) events.APIGatewayV2HTTPRequest {
	now := time.Now().UTC()
	event := events.APIGatewayV2HTTPRequest{
		Version: "2.0", RouteKey: "$default", RawPath: r.URL.EscapedPath(), RawQueryString: r.URL.RawQuery,
		Headers: map[string]string{}, QueryStringParameters: map[string]string{},
		RequestContext: events.APIGatewayV2HTTPRequestContext{
			RouteKey:   "$default",
			Stage:      "$default",
			RequestID:  id,
			DomainName: r.Host,
			Time:       now.Format(eventTime),
			TimeEpoch:  now.UnixMilli(),
			HTTP: events.APIGatewayV2HTTPRequestContextHTTPDescription{
				Method: r.Method, Path: r.URL.Path, Protocol: r.Proto, SourceIP: sourceIP(header), UserAgent: r.UserAgent(),
			},
		},
	}
	for cookie := range strings.SplitSeq(strings.Join(header["Cookie"], ";"), ";") {
		cookie = strings.TrimSpace(cookie)
		if cookie != "" {
			event.Cookies = append(event.Cookies, cookie)
		}
	}
	header.Del("Cookie")
	for name, values := range header {
		event.Headers[strings.ToLower(name)] = strings.Join(values, ",")
	}
	for name, values := range parseQuery(r.URL.RawQuery) {
		event.QueryStringParameters[name] = strings.Join(values, ",")
	}
	return event
}

func eventV1(id string, r *http.Request, header http.Header) events.APIGatewayProxyRequest {
	now := time.Now().UTC()
	return events.APIGatewayProxyRequest{
		Resource:                        "/{proxy+}",
		Path:                            r.URL.Path,
		HTTPMethod:                      r.Method,
		PathParameters:                  map[string]string{"proxy": strings.TrimPrefix(r.URL.Path, "/")},
		Headers:                         lastValues(header),
		MultiValueHeaders:               header,
		QueryStringParameters:           lastValues(parseQuery(r.URL.RawQuery)),
		MultiValueQueryStringParameters: parseQuery(r.URL.RawQuery),
		RequestContext: events.APIGatewayProxyRequestContext{
			Stage:            "$default",
			RequestID:        id,
			DomainName:       r.Host,
			Protocol:         r.Proto,
			ResourcePath:     "/{proxy+}",
			Path:             r.URL.Path,
			HTTPMethod:       r.Method,
			RequestTime:      now.Format(eventTime),
			RequestTimeEpoch: now.UnixMilli(),
			Identity:         events.APIGatewayRequestIdentity{SourceIP: sourceIP(header), UserAgent: r.UserAgent()},
		},
	}
}

func lastValues(all map[string][]string) map[string]string {
	last := map[string]string{}
	for name, values := range all {
		last[name] = values[len(values)-1]
	}
	return last
}

// httpResult is what a handler returns in either of API Gateway's formats.
type httpResult struct {
	StatusCode        json.Number
	Headers           map[string]headerValue
	MultiValueHeaders map[string][]headerValue
	Cookies           []string
	Body              string
	IsBase64Encoded   bool
}

// headerValue also takes the numbers and booleans that handlers in dynamic languages return.
type headerValue string

func (v *headerValue) UnmarshalJSON(data []byte) error {
	if strings.ContainsAny(string(data[:1]), `"{[n`) {
		return json.Unmarshal(data, (*string)(v))
	}
	*v = headerValue(data)
	return nil
}

func decodeResult(format spec.Event, payload []byte) (status int, header http.Header, body []byte, err error) {
	var fields map[string]json.RawMessage
	if format == spec.EventRaw || json.Unmarshal(payload, &fields) != nil || fields["statusCode"] == nil {
		if format == spec.EventHTTPv1 {
			return 0, nil, nil, errors.New("it has no statusCode")
		}
		return http.StatusOK, http.Header{"Content-Type": {"application/json"}}, payload, nil
	}
	decoded, status, err := decodeHTTPResult(payload)
	body = []byte(decoded.Body)
	if err == nil && decoded.IsBase64Encoded {
		body, err = base64.StdEncoding.DecodeString(decoded.Body)
	}
	return status, decoded.header(), body, err
}

func decodeHTTPResult(payload []byte) (decoded httpResult, status int, err error) {
	if err := json.Unmarshal(payload, &decoded); err != nil {
		return decoded, 0, err
	}
	code, _ := cmp.Or(decoded.StatusCode, "200").Int64()
	if code < 200 || code > 599 {
		return decoded, 0, fmt.Errorf("its statusCode is %.20s", decoded.StatusCode)
	}
	return decoded, int(code), nil
}

func (r httpResult) header() http.Header {
	header := http.Header{}
	for name, values := range r.MultiValueHeaders {
		for _, value := range values {
			header.Add(name, string(value))
		}
	}
	for name, value := range r.Headers {
		if !slices.Contains(header.Values(name), string(value)) {
			header.Add(name, string(value))
		}
	}
	for _, cookie := range r.Cookies {
		header.Add("Set-Cookie", cookie)
	}
	return header
}
