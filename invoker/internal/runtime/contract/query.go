package contract

import (
	"net/url"
	"strings"
	"unicode/utf8"
)

// parseQuery keeps every parameter. url.ParseQuery drops those that have a semicolon or a stray percent sign.
func parseQuery(raw string) url.Values {
	query := url.Values{}
	for pair := range strings.SplitSeq(raw, "&") {
		if pair != "" {
			name, value, _ := strings.Cut(pair, "=")
			query.Add(unescape(name), unescape(value))
		}
	}
	return query
}

// unescape leaves as it was written what does not decode to text, since JSON could not carry that.
func unescape(written string) string {
	if text, err := url.QueryUnescape(written); err == nil && utf8.ValidString(text) {
		return text
	}
	return written
}
