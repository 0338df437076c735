package xds

import (
	"strings"
	"testing"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/policy"
)

func member(label, address string) discovery.Member {
	return discovery.Member{Profile: spec.Profile{Label: label}, Address: address}
}

// inputWith has one function, and the given script and workers.
func inputWith(t *testing.T, script string, workers ...discovery.Member) Input {
	parsed, diagnostics := policy.Parse(policy.File{Name: "policy.yaml", Text: script})
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	return Input{
		Script:    parsed,
		Functions: map[string]Function{"f": DefaultFunction()},
		Settings:  DefaultSettings(),
		Members:   discovery.Topology{Workers: workers},
	}
}

const anyWorker = "- default: [{workers: [{set: }]}]\n"

func TestNewConfigRefusesMembersThatCannotBeServed(t *testing.T) {
	type members = []discovery.Member
	direct := func(address, url string) members {
		m := member("a", address)
		m.Platform = &spec.Platform{Kind: spec.OpenFaaS, URL: url, Direct: true}
		return members{m}
	}
	gone := member("c", "")
	gone.Draining = true
	const url = "http://faas.example.com"
	for name, test := range map[string]struct {
		workers, controllers members
		want                 string
	}{
		"IPv4 and IPv6":     {workers: members{member("a", "127.0.0.1:1"), member("b", "[::1]:1")}},
		"host name":         {workers: members{member("a", "pod:1")}, want: `worker "a": the address "pod:1" is not`},
		"no port":           {workers: members{member("a", "127.0.0.1")}, want: "not an IP address and port"},
		"no address":        {controllers: members{member("c", "")}, want: `controller "c": the address "" is not`},
		"gone":              {controllers: members{gone}},
		"direct":            {workers: direct(url, url)},
		"direct, no URL":    {workers: direct(url, "::"), want: `worker "a"`},
		"direct controller": {controllers: direct(url, url), want: "only a worker can be direct"},
		"one label in two roles": {
			workers: members{member("a", "127.0.0.1:1")}, controllers: members{member("a", "127.0.0.1:2")},
		},
		"doubled label": {
			workers: members{member("a", "127.0.0.1:1"), member("a", "127.0.0.1:2")},
			want:    `two workers have the label "a", at "127.0.0.1:1" and at "127.0.0.1:2"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			input := inputWith(t, anyWorker, test.workers...)
			input.Members.Controllers = test.controllers
			config, err := NewConfig(input)
			if test.want == "" {
				must(t, err)
				_, err = config.Dump(gateway)
				must(t, err)
			} else if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %s", err, test.want)
			}
		})
	}
}

func TestNewConfigNeedsAScript(t *testing.T) {
	if _, err := NewConfig(Input{}); err == nil {
		t.Error("an empty input was accepted")
	}
}

func TestDumpRefusesABadListenAddress(t *testing.T) {
	_, err := mustConfig(t, inputWith(t, anyWorker)).Dump(Proxy{Role: RoleGateway, Listen: "localhost:80"})
	if err == nil || !strings.Contains(err.Error(), "listen address") {
		t.Errorf("got %v", err)
	}
}
