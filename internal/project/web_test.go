package project

import (
	"strings"
	"testing"
)

func TestMistakesInTheKeysForTheWeb(t *testing.T) {
	const function = "version: 1\nfunctions: {f: {"
	for text, want := range map[string]string{
		smallest + "gateway: {cors: {}}":                                   "cors needs origins",
		smallest + "gateway: {cors: {origins: app.example.com}}":           "is not an origin",
		smallest + "gateway: {cors: {origins: 'https://a.test/page'}}":     "is not an origin",
		smallest + "gateway: {cors: {origins: 'https://a*.test'}}":         "is not an origin",
		smallest + "gateway: {cors: {origins: '*', credentials: true}}":    "any page could then act",
		smallest + "gateway: {trusted_proxies: [10.0.0.0/33]}":             "neither an IP address nor",
		smallest + "gateway: {trusted_proxies: [balancer.test]}":           "neither an IP address nor",
		smallest + "gateway: {health: healthz}":                            "is not a path",
		smallest + "gateway: {health: /Function/f}":                        "where calls go",
		smallest + "gateway: {calls_per_caller: 0}":                        "from 1 to",
		function + "url: 'http://a', protocol: grpc}}":                     "h2c",
		function + "url: 'http://a', prefix: true}}":                       "rewrite",
		function + "image: a, contract: lambda, max_upload: 1GiB}}":        "takes a request whole",
		function + "url: 'http://a', protocol: h2c}}\ntag_from: body":      "would be overlooked",
		function + "url: 'http://a', max_upload: 1GiB}}\ntag_from: [body]": "would be overlooked",
		function + "url: 'http://a'}, c: {chain: [f], max_upload: 1GiB}}":  "not for the chain",
	} {
		if _, found := decode(text); len(found) != 1 || !strings.Contains(found.String(), want) {
			t.Errorf("%s\nwant only %q, got\n%s", text, want, found)
		}
	}
}
