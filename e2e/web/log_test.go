package web

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tappet/internal/testbed"
)

func TestTheLogHasCallersAndSteps(t *testing.T) {
	t.Parallel()
	encode := base64.RawURLEncoding.EncodeToString
	issuer := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	token := encode([]byte(`{"alg":"EdDSA"}`)) + "." + encode([]byte(`{"iss":"us","sub":"Zoë \"Z\"\n"}`))
	token += "." + encode(ed25519.Sign(issuer, []byte(token)))
	w := testbed.NewWitness(t)
	// A chain's steps share its number.
	w.AllowRepeats = true
	p := project(w, `
functions: {a: {url: URL}, b: {url: URL}, both: {chain: [a, b]}}
gateway: {trusted_proxies: 127.0.0.1, keys: {web: {file: web.key}}, jwt: {issuer: us, jwks: jwks.json}}`)
	p["jwks.json"] = fmt.Sprintf(`{"keys": [{"kty": "OKP", "crv": "Ed25519", "x": %q}]}`, encode(issuer[32:]))
	log := filepath.Join(t.TempDir(), "access.log")
	s := testbed.Up(t, p.Dir(t), "--access-log", log)
	send := func(id, target string, header http.Header) {
		header.Set("X-Request-Id", id)
		header.Set("X-Forwarded-For", "192.0.2.1")
		s.Do(call{Target: target, Header: header, Body: []byte("x")})
	}
	send("1", "both", withKey(webKey))
	send("2", "a", http.Header{"Authorization": {"Bearer " + token}})
	send("3", "a", http.Header{"X-Api-Key": {"wrong-" + webKey}, "X-Tappet-Key-Name": {"web"}})
	send("4", "a", http.Header{"X-Api-Key": {webKey}, "Expect": {"100-continue"}})
	want := []string{
		"1 /function/a/ 200 chain=both client=192.0.2.1 key=web tag=default worker=local",
		"1 /function/b/ 200 chain=both client=192.0.2.1 key=web tag=default worker=local",
		"1 /function/both 200 client=192.0.2.1 key=web tag=default worker=local",
		`2 /function/a 200 client=192.0.2.1 subject=Zoë "Z"? tag=default worker=local`,
		"3 /function/a 401 client=192.0.2.1 tag=default",
		"4 /function/a 200 client=192.0.2.1 key=web tag=default worker=local",
	}
	var got []string
	testbed.Await(t, "the log to have the last call", func() bool {
		text, _ := os.ReadFile(log)
		got = nil
		for line := range strings.Lines(string(text)) {
			var fields map[string]any
			_ = json.Unmarshal([]byte(line), &fields)
			summary := fmt.Sprintf("%v %v %v", fields["request_id"], fields["path"], fields["status"])
			for _, name := range []string{"chain", "client", "key", "subject", "tag", "worker"} {
				if fields[name] != nil {
					summary += fmt.Sprint(" ", name, "=", fields[name])
				}
			}
			got = append(got, summary)
		}
		slices.Sort(got)
		return len(got) >= len(want) && strings.HasPrefix(got[len(got)-1], "4 ")
	})
	if !slices.Equal(got, want) {
		t.Errorf("the log has\n%s", strings.Join(got, "\n"))
	}
}
