package node

import (
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// Header is one that a proxy sends to its collector.
type Header struct{ Name, Value string }

// ParseHeaders reads the form of OTEL_EXPORTER_OTLP_HEADERS. Its errors never show a value.
func ParseHeaders(text string) (headers []Header, err error) {
	for i, entry := range strings.Split(text, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		name, escaped, found := strings.Cut(entry, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		value, err := url.PathUnescape(escaped)
		if !found || err != nil || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("entry %d is not NAME=VALUE, with the value percent-encoded", i+1)
		}
		headers = append(headers, Header{name, strings.TrimSpace(value)})
	}
	return headers, nil
}
