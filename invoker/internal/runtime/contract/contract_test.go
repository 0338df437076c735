package contract

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"tappet/internal/spec"
)

var results = []struct {
	format spec.Event
	given  string
	want   string
}{
	{spec.EventHTTPv2, `{"statusCode": 404, "body": "no"}`, "404 map[] no"},
	{
		spec.EventHTTPv2,
		`{"statusCode": "201", "headers": {"n": 1, "b": true, "z": null}}`,
		"201 map[B:[true] N:[1] Z:[]] ",
	},
	{spec.EventHTTPv2, `{"body": "inferred"}`, `200 map[Content-Type:[application/json]] {"body": "inferred"}`},
	{
		spec.EventHTTPv1,
		`{"statusCode": 200, "headers": {"a": "1"}, "multiValueHeaders": {"a": ["1", "2"]}}`,
		"200 map[A:[1 2]] ",
	},
	{spec.EventRaw, `{"statusCode": 404}`, `200 map[Content-Type:[application/json]] {"statusCode": 404}`},
	{spec.EventHTTPv1, `"text"`, "it has no statusCode"},
	{spec.EventHTTPv2, `{"statusCode": 101}`, "its statusCode is 101"},
	{
		spec.EventHTTPv2,
		`{"statusCode": 200, "isBase64Encoded": true, "body": "!"}`,
		"illegal base64 data at input byte 0",
	},
}

func TestDecodeResult(t *testing.T) {
	for _, test := range results {
		status, header, body, err := decodeResult(test.format, []byte(test.given))
		got := fmt.Sprintf("%d %v %s", status, header, body)
		if err != nil {
			got = err.Error()
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.given, got, test.want)
		}
	}
}

// Go's server would panic at a status that is out of range.
func FuzzDecodeResult(f *testing.F) {
	for _, test := range results {
		f.Add([]byte(test.given))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, format := range spec.Events() {
			status, _, _, err := decodeResult(format, payload)
			if err == nil && (status < 200 || status > 599) {
				t.Fatalf("status %d", status)
			}
		}
	})
}

type running struct{}

func (running) Done() <-chan struct{} { return nil }
func (running) Outcome() string       { return "" }

func TestLambdaInitError(t *testing.T) {
	api, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		response, err := http.Post("http://"+api.Addr().String()+"/2018-06-01/runtime/init/error",
			"", strings.NewReader("no such module"))
		if err == nil {
			_ = response.Body.Close()
		}
	}()
	if _, err := Lambda(t.Context(), running{}, api, Handler{}); err == nil ||
		!strings.Contains(err.Error(), "no such module") {
		t.Errorf("got %v", err)
	}
}

func TestOpenWhiskArchiveAndPayloadLimit(t *testing.T) {
	inits := make(chan map[string]map[string]any, 1)
	runtime := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/init" {
			var message map[string]map[string]any
			_ = json.NewDecoder(r.Body).Decode(&message)
			inits <- message
			return
		}
		_, _ = w.Write(make([]byte, maxPayload+1))
	}))
	defer runtime.Close()
	dial := func(context.Context) (net.Conn, error) { return net.Dial("tcp", runtime.Listener.Addr().String()) }
	adapter, err := OpenWhisk(t.Context(), running{}, dial, Action{
		Code: []byte("PK\x03\x04"), Timeout: func() time.Duration { return time.Minute },
	})
	if err != nil {
		t.Fatal(err)
	}
	defer adapter.Close()
	if value := (<-inits)["value"]; value["binary"] != true || value["code"] != "UEsDBA==" || value["main"] != "main" {
		t.Errorf("/init got %v", value)
	}
	for _, test := range []struct{ size, status int }{{maxPayload + 1, 413}, {maxPayload, 502}} {
		response, err := (&http.Client{Transport: transport(adapter.Dial)}).Post("http://function",
			"", strings.NewReader(strings.Repeat(" ", test.size)))
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if response.StatusCode != test.status || !strings.Contains(string(body), "larger than 16 MiB") {
			t.Errorf("%d bytes: %s %s", test.size, response.Status, body)
		}
	}
}
