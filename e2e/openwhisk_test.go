package e2e

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/fakefaas"
)

// servePlatform returns its URL. It has the witness as the function f.
func servePlatform(t *testing.T, p *fakefaas.Platform, w *testbed.Witness) string {
	deploy(p, w, "f")
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	return server.URL
}

func TestActionThatOutlastsOpenWhisksWait(t *testing.T) {
	t.Parallel()
	w := testbed.NewWitness(t)
	// A chain's steps have the same number.
	w.AllowRepeats = true
	w.HandleFunc("/slow", func(reply http.ResponseWriter, r *http.Request) {
		time.Sleep(500 * time.Millisecond)
		_, _ = io.Copy(reply, r.Body)
	})
	w.HandleFunc("/held", func(reply http.ResponseWriter, r *http.Request) {
		r.URL.Path, r.URL.RawQuery = "/", "hold"
		w.ServeMux.ServeHTTP(reply, r)
	})
	url := servePlatform(t, &fakefaas.Platform{Kind: spec.OpenWhisk, BlockingWait: 50 * time.Millisecond}, w)
	s := testbed.Up(t, files{"tappet.yaml": fmt.Sprintf(`
version: 1
wait: 0s
workers:
  fronted: {slots: 1, platform: {kind: openwhisk, url: %q}}
  direct: {direct: true, platform: {kind: openwhisk, url: %[1]q}}
functions:
  f: {platform: true}
  hasty: {names: {openwhisk: f}, timeout: 300ms}
  again: {names: {openwhisk: f}, idempotent: true}
  twice: {chain: [f, f]}
`, url), "policy.yaml": only("default", "fronted") + only("direct", "direct")}.Dir(t))
	slow := func(function, tag, body string) call {
		return call{Target: function, Tag: tag, Body: []byte(body), Header: withPath("/slow")}
	}

	reply := s.Do(slow("f", "", `{"n":1}`))
	if !reply.OK() || reply.Body != `{"n":1}` || len(reply.Header.Get("X-Openwhisk-Activation-Id")) != 32 {
		t.Errorf("its result: %s", reply)
	}
	if reply := s.Do(slow("f", "", `{"error":"mine"}`)); reply.Status != 502 || reply.Body != `{"error":"mine"}` {
		t.Errorf("its error: %s", reply)
	}
	s.MustFailWith(slow("again", "", `{"error":"mine"}`), wire.NoWorker)
	reply = s.MustFailWith(slow("hasty", "", `{}`), wire.Timeout)
	if len(reply.Header.Get("X-Openwhisk-Activation-Id")) != 32 {
		t.Errorf("its timeout names no activation: %v", reply.Header)
	}
	for _, function := range []string{"f", "again"} {
		reply := s.MustFailWith(slow(function, "direct", `{}`), wire.Timeout)
		if !strings.Contains(reply.Body, "activation "+reply.Header.Get("X-Openwhisk-Activation-Id")) {
			t.Error(reply)
		}
	}

	held := make(chan testbed.Reply)
	go func() { held <- s.Do(call{Target: "f", Header: withPath("/held")}) }()
	testbed.Await(t, "the action to start", func() bool { return s.Member("fronted").Load.Running == 1 })
	time.Sleep(200 * time.Millisecond)
	s.MustFailWith(call{Target: "f"}, wire.NoWorker)
	w.Release()
	testbed.MustAllSucceed(t, []testbed.Reply{<-held})

	if reply := s.Do(slow("twice", "", `{"n":2}`)); !reply.OK() || reply.Body != `{"n":2}` {
		t.Errorf("through a chain: %s", reply)
	}
	s.MustFailWith(slow("twice", "direct", `{}`), wire.Timeout)
}

func TestActivationIsFoundOnAnyOpenWhisk(t *testing.T) {
	t.Parallel()
	for _, controllers := range []string{"", "controllers: {c: {}}"} {
		w, project := testbed.NewWitness(t), files{}
		config := "version: 1\nfunctions: {f: {platform: true}}\ngateway: {management: home}\n" + controllers + "\nworkers:\n"
		labels := []string{"home", "fronted", "direct"}
		for _, label := range labels {
			url := servePlatform(t, &fakefaas.Platform{Kind: spec.OpenWhisk, Secret: "key:" + label}, w)
			config += fmt.Sprintf("  %s: {direct: %t, platform: {kind: openwhisk, url: %q, credentials: {file: %[1]s}}}\n",
				label, label == "direct", url)
			project[label] = "key:" + label
			project["policy.yaml"] += only(label, label)
		}
		project["tappet.yaml"] = config
		s := testbed.Up(t, project.Dir(t))
		fetch := func(key, path string) testbed.Reply {
			own := &http.Request{Header: http.Header{}}
			own.SetBasicAuth("key", key)
			return raw(t, s.Gateway, "/api/v1/namespaces/_/activations/"+path, call{Method: "GET", Header: own.Header})
		}
		for _, label := range labels {
			id := raw(t, s.Gateway, "/api/v1/namespaces/_/actions/f", call{Tag: label}).Header.Get("X-Openwhisk-Activation-Id")
			for part, want := range map[string]string{"": id, "/result": `"success":true`, "/logs": `"logs"`} {
				if reply := fetch("home", id+part); !reply.OK() || !strings.Contains(reply.Body, want) {
					t.Errorf("%s%s: %s", label, part, reply)
				}
			}
			if reply := fetch("wrong", id); reply.Status != http.StatusUnauthorized {
				t.Errorf("%s, with a wrong key: %s", label, reply)
			}
			forged := http.Header{wire.ActivationHeader: {"/api/v1/namespaces/_/activations/" + id}}
			if reply := raw(t, s.Gateway, wire.ActivationTarget, call{Method: "GET", Header: forged}); reply.OK() {
				t.Errorf("%s, past the management platform: %s", label, reply)
			}
		}
		if reply := fetch("home", strings.Repeat("0", 32)); reply.Status != http.StatusNotFound || reply.Code != "" {
			t.Errorf("one that nobody has: %s", reply)
		}
	}
}

// The certificate is made as OpenWhisk's ansible/files/genssl.sh makes it: self-signed, with only a common name.
func TestCertificateTrustedByItsFingerprint(t *testing.T) {
	t.Parallel()
	dir, openssl := t.TempDir(), testbed.Need(t, "openssl")
	run := func(line string) string {
		cmd := exec.Command(openssl, strings.Fields(line)...)
		cmd.Dir = dir
		return testbed.Run(t, cmd).Must(t)
	}
	run("req -new -newkey rsa:2048 -nodes -keyout key.pem -subj /O=OpenWhisk/CN=localhost -out request.csr")
	run("x509 -req -in request.csr -signkey key.pem -out cert.pem -days 365")
	_, fingerprint, _ := strings.Cut(strings.TrimSpace(run("x509 -in cert.pem -noout -fingerprint -sha256")), "=")
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"))
	testbed.Must(t, err)
	p := &fakefaas.Platform{Kind: spec.OpenWhisk}
	deploy(p, testbed.NewWitness(t), "f")
	server := httptest.NewUnstartedServer(p)
	server.Config.ErrorLog = testbed.Quiet
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	defer server.Close()

	other := fmt.Sprintf("%x", sha256.Sum256(nil))
	project := files{"tappet.yaml": "version: 1\nfunctions: {f: {platform: true}}\nworkers:\n"}
	for _, direct := range []bool{false, true} {
		for name, trusted := range map[string]string{"right": fmt.Sprintf("[%s, %q]", other, fingerprint), "wrong": other} {
			label := fmt.Sprint(name, "-", direct)
			project["policy.yaml"] += only(label, label)
			project["tappet.yaml"] += fmt.Sprintf("  %s: {direct: %t, platform: {kind: openwhisk, url: %q, fingerprint: %s}}\n",
				label, direct, server.URL, trusted)
		}
	}
	s := testbed.Up(t, project.Dir(t))
	for _, direct := range []string{"false", "true"} {
		s.MustCall("f", "right-"+direct)
		s.MustFailWith(call{Target: "f", Tag: "wrong-" + direct}, wire.NoWorker)
	}
}
