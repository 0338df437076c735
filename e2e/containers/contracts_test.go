package containers

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
	"tappet/internal/testbed/imagebed"
)

func TestLambda(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *site) {
		image := imagebed.Image(t, v1.Config{Entrypoint: []string{"/app"}, Cmd: []string{"http-v2"}},
			containerbed.GoLayer(t, "internal/testbed/containerbed/handler"))
		s := t.up(project(`web: &f {image: %q, contract: lambda, max: 1, timeout: 2s}
rest: {<<: *f, event: http-v1, args: [http-v1]}
sum: {<<: *f, event: raw, args: [raw], max: 2}

wait: 1m`, imagebed.Layout(t, image)))
		reply := s.Do(call{
			Target: "web/a/b?x=1&x=2",
			Method: http.MethodPut,
			Body:   []byte("\xff\x00"),
			Header: http.Header{"Cookie": {"a=1; b=2"}},
		})
		left, _ := time.ParseDuration(reply.Header.Get("x-left"))
		if reply.Status != 201 || reply.Body != "\xff\x00" || reply.Header.Get("x-saw") != "web PUT /a/b map[x:1,2]" ||
			!slices.Equal(reply.Header["Set-Cookie"], []string{"a=1", "b=2"}) || left <= 0 || left > 2*time.Second {
			t.Errorf("%s %v", reply, reply.Header)
		}
		testbed.MustHave(t, s.MustCall("rest/a?x=1&x=2", "").Body, "POST /a map[x:[1 2]]")
		for _, reply := range s.Burst(50, call{Target: "sum", Body: []byte(`{"a": 2, "b": 3}`)}) {
			if reply.Body != "5" {
				t.Fatal(reply)
			}
		}

		// Whatever becomes of one call, the next finds a handler.
		for _, failure := range []struct {
			call   call
			status int
			says   string
		}{
			{call{Target: "sum", Body: []byte("{")}, 400, "takes JSON"},
			{call{Target: "web/fail"}, 502, `"errorMessage":"on purpose"`},
			{call{Target: "web/panic"}, 502, "stackTrace"},
			{call{Target: "web/hang"}, 504, wire.Timeout.Code},
		} {
			reply := s.Do(failure.call)
			testbed.MustHave(t, reply.Body, failure.says)
			if reply.Status != failure.status {
				t.Errorf("%s: %s", failure.call.Target, reply)
			}
			if reply := s.Do(call{Target: "web"}); reply.Status != 201 {
				t.Errorf("after %s: %s", failure.call.Target, reply)
			}
		}
		if starts := s.Metric("tappet_cold_starts_total", `function="web"`); starts != 3 {
			t.Errorf("%v starts, want the first, one after the panic and one after the timeout", starts)
		}
	})
}

func TestOpenWhisk(t *testing.T) {
	onBoth(t, func(t *site) {
		p := project(`count: &f {image: %q, contract: openwhisk, code: count.js, main: count, env: {UNIT: cm}}
broken: {<<: *f, code: broken.js}`, imagebed.Layout(t, containerbed.ActionRuntime(t)))
		p["count.js"] = `let n = 0; function count(p) { return p.reply ?? {n: ++n, p, unit: process.env.UNIT, name: process.env.__OW_ACTION_NAME, due: process.env.__OW_DEADLINE > Date.now()}; }`
		p["broken.js"] = "function ("
		s := t.up(p)
		for _, step := range []struct {
			target, body string
			status       int
			want         string
		}{
			{
				"count?a=query&b=query", `{"a": 1}`, 200, `{"n":1,"p":{"a":1,"b":"query"},"unit":"cm","name":"/guest/count","due":true}`,
			},
			{"count", `[1]`, 400, "takes a JSON object"},
			{"count", `{"reply": {"error": "no"}}`, 502, `{"error":"no"}`},
			{"count", "", 200, `"n":2`},
			{"count", `{"reply": "text"}`, 502, "did not return a JSON object"},
			{"count", "", 200, `"n":1`},
		} {
			reply := s.Do(call{Target: step.target, Body: []byte(step.body)})
			testbed.MustHave(t, reply.Body, step.want)
			if reply.Status != step.status {
				t.Errorf("%+v: %s", step, reply)
			}
		}
		t.mustBeRefused(s, "broken", "SyntaxError")
	})
}

// The images are put together as the Dockerfiles say, on this machine's Node and Python.
func TestExamples(t *testing.T) {
	containerbed.Need(t, "npm")
	dir := testbed.Example(t, "containers")
	testbed.Run(t, containerbed.Outside(filepath.Join(dir, "node"),
		"npm", "install", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund")).Must(t)
	script := func(base v1.Layer, folder string, command ...string) v1.Image {
		config := v1.Config{Cmd: command, User: "1000", WorkingDir: "/srv", Env: []string{"PATH=/usr/local/bin"}}
		return imagebed.Image(t, config, base, imagebed.Layer(t, containerbed.Tree(t, "srv", filepath.Join(dir, folder))...))
	}
	for file, image := range map[string]v1.Image{
		"go.tar": imagebed.Image(t, v1.Config{Entrypoint: []string{"/app"}, User: "65534"},
			containerbed.GoLayer(t, "examples/containers/go")),
		"node.tar": script(containerbed.NodeLayer(t),
			"node", "node", "node_modules/@google-cloud/functions-framework/build/src/main.js", "--target=hello"),
		"python.tar": script(containerbed.PythonLayer(t), "python", "python3", "app.py"),
	} {
		testbed.Must(t, os.Rename(strings.TrimPrefix(imagebed.Archive(t, image), "archive:"), filepath.Join(dir, file)))
	}
	onBoth(t, func(t *site) {
		s := testbed.UpWith(t, dir, t.env...)
		testbed.Await(t, "the images", func() bool {
			return s.Metric("tappet_prepared_containers") == 3 || len(s.Member("local").Load.Problems) > 0
		})
		for function, language := range map[string]string{"go": "Go", "node": "Node", "python": "Python"} {
			reply := s.Do(call{Target: function + "?name=Ada", Method: http.MethodGet})
			if reply.Body != "hello Ada, from "+language+"\n" {
				t.Errorf("%s: %s", function, reply)
			}
		}
	})
}
