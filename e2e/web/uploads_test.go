package web

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

func noise(size int64) io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }

func digestOf(body io.Reader) string {
	hash := sha256.New()
	_, _ = io.Copy(hash, body)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// upload sends a body with its length, unless that is negative.
func upload(t *testing.T, g *testbed.Gateway, target string, body io.Reader, length int64) testbed.Reply {
	r := g.Request(t.Context(), call{Target: target})
	r.Body = io.NopCloser(body)
	if pipe, isPipe := body.(*io.PipeReader); isPipe {
		r.Body = pipe
	}
	r.GetBody = nil
	r.ContentLength = length
	return g.Send(r)
}

func overHTTP2(t *testing.T, address string) *testbed.Gateway {
	g := testbed.NewGateway(t, address)
	g.Transport.Protocols = new(http.Protocols)
	g.Transport.Protocols.SetUnencryptedHTTP2(true)
	return g
}

// peakMemory is the most that any one process of the system has held.
func peakMemory(t *testing.T, s *testbed.System) (bytes int64) {
	for _, pid := range testbed.Descendants(s.Pid()) {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if found := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(text); found != nil {
			kib, err := strconv.ParseInt(string(found[1]), 10, 64)
			testbed.Must(t, err)
			bytes = max(bytes, kib<<10)
		}
	}
	return bytes
}

func TestAnUploadOfTwoGiBTakesNoMemory(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this reads /proc")
	}
	testbed.WithoutRaceDetector(t)
	w := testbed.NewWitness(t)
	w.HandleFunc("/count", func(reply http.ResponseWriter, r *http.Request) {
		n, err := io.Copy(io.Discard, r.Body)
		fmt.Fprint(reply, n, err)
	})
	config := "controllers: {c: {}}\nfunctions: {f: {url: URL, max_upload: 2GiB, timeout: 5m}}"
	s := testbed.Up(t, project(w, config).Dir(t))
	zeros, err := os.Open("/dev/zero")
	testbed.Must(t, err)
	defer zeros.Close()
	const size, allowed = 2 << 30, 256 << 20
	if reply := upload(t, s.Gateway, "f/count", io.LimitReader(zeros, size), size); reply.Body != "2147483648 <nil>" {
		t.Fatal(reply)
	}
	peak := peakMemory(t, s)
	t.Logf("the largest process took %d MiB", peak>>20)
	if peak == 0 || peak > allowed {
		t.Errorf("want at most %d MiB", allowed>>20)
	}
}

func TestUploadsPassFullWorkersAndWait(t *testing.T) {
	testbed.WithoutRaceDetector(t)
	t.Parallel()
	const workers, size = 12, 96 << 20
	var labels []string
	for i := range workers {
		labels = append(labels, fmt.Sprint("w", i))
	}
	want := digestOf(noise(size))
	for name, controllers := range map[string]string{"gateway": "", "controller": "controllers: {c: {}}\n"} {
		t.Run(name, func(t *testing.T) {
			w, last := testbed.NewWitness(t), testbed.NewWitness(t)
			p := project(w, fmt.Sprintf(`%swait: 1m
workers: {%s: {slots: 1}}
functions: {f: {url: URL, max_upload: 1GiB, timeout: 5m}, last: {url: %q}}`,
				controllers, strings.Join(labels, ": {slots: 1}, "), last.URL))
			p["policy.yaml"] = fmt.Sprintf("- default: [{workers: [%s], strategy: best_first}]", strings.Join(labels, ", "))
			s := testbed.Up(t, p.Dir(t))
			for range workers - 1 {
				w.Hold(s.Gateway, "f", "")
			}
			for _, g := range []*testbed.Gateway{s.Gateway, overHTTP2(t, s.Address)} {
				check := func(reply testbed.Reply) {
					t.Helper()
					if reply.Body != want || reply.Worker != labels[workers-1] {
						t.Error(reply)
					}
				}
				check(upload(t, g, "f", noise(size), size))
				held := last.Hold(s.Gateway, "last", "")
				waited := make(chan testbed.Reply)
				go func() { waited <- upload(t, g, "f", noise(size), -1) }()
				awaitWaiting(t, s, 1)
				last.Release()
				<-held
				check(<-waited)
				awaitWaiting(t, s, 0)
			}
		})
	}
}

func TestUploadLimitsAndBreaks(t *testing.T) {
	t.Parallel()
	s, w := up(t, `
max_body: 1KiB
workers: {local: {}, direct: {direct: true, platform: {kind: knative, url: URL}}}
functions: {f: {url: URL, max_upload: 1MiB}, p: {platform: true, max_upload: 1MiB}, whole: {url: URL}}
gateway: {routes: {path: "/routed/{name}"}}`)
	read := make(chan error, 1)
	w.HandleFunc("/read", func(_ http.ResponseWriter, r *http.Request) {
		_, err := r.Body.Read(make([]byte, 1))
		read <- err
		_, err = io.Copy(io.Discard, r.Body)
		read <- err
	})
	w.HandleFunc("/lines", func(reply http.ResponseWriter, r *http.Request) {
		controller := http.NewResponseController(reply)
		_ = controller.EnableFullDuplex()
		for lines := bufio.NewScanner(r.Body); lines.Scan(); _ = controller.Flush() {
			fmt.Fprintln(reply, strings.ToUpper(lines.Text()))
		}
	})
	s.MustFailWith(call{Target: "whole", Body: make([]byte, 1025)}, wire.TooLarge)
	for _, name := range []string{"f", "p"} {
		for _, length := range []int64{1 << 20, -1} {
			if reply := upload(t, s.Gateway, name, noise(1<<20), length); reply.Body != digestOf(noise(1<<20)) {
				t.Error(reply)
			}
		}
		reply := s.MustFailWith(call{Target: name, Body: make([]byte, 1<<20+1)}, wire.TooLarge)
		if len(w.Runs(reply.ID)) > 0 || !strings.Contains(reply.Body, "max_upload") {
			t.Errorf("a body that says it is too large ran on %v: %s", w.Runs(reply.ID), reply)
		}
		routed := request(t, "POST", "http://"+s.Address+"/routed/"+name, nil)
		routed.Body = io.NopCloser(noise(1<<20 + 1))
		if reply := s.Send(routed); reply.Code != wire.TooLarge.Code {
			t.Error(reply)
		}
	}

	t.Log("A function must not take the start of a body for the whole.")
	body, writer := io.Pipe()
	go upload(t, s.Gateway, "f/read", body, -1)
	fmt.Fprint(writer, "start")
	testbed.Must(t, <-read)
	_ = writer.CloseWithError(io.ErrClosedPipe)
	if <-read == nil {
		t.Error("it saw a proper end")
	}

	t.Log("Both directions stream at once.")
	body, writer = io.Pipe()
	defer writer.Close()
	talk := request(t, "POST", "http://"+s.Address+"/function/f/lines", nil)
	talk.Body = body
	go fmt.Fprintln(writer, "one")
	response, err := overHTTP2(t, s.Address).Transport.RoundTrip(talk)
	testbed.Must(t, err)
	defer response.Body.Close()
	lines := bufio.NewReader(response.Body)
	first, _ := lines.ReadString('\n')
	fmt.Fprintln(writer, "two")
	if second, _ := lines.ReadString('\n'); first+second != "ONE\nTWO\n" {
		t.Errorf("got %q and %q", first, second)
	}
}

func TestUploadTimeout(t *testing.T) {
	t.Parallel()
	s, _ := up(t, "functions: {whole: {url: URL}, stream: {url: URL, max_upload: 1GiB}}", "--upload-timeout", "1s")
	// The stream has begun to run, and its error must not say otherwise.
	for name, want := range map[string]string{"whole": "408 bad_request", "stream": "504 timeout"} {
		body, writer := io.Pipe()
		go fmt.Fprint(writer, "start")
		if reply := upload(t, overHTTP2(t, s.Address), name, body, -1); fmt.Sprint(reply.Status, " ", reply.Code) != want {
			t.Error(reply)
		}
	}
}
