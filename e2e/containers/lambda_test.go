package containers

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
	"tappet/internal/testbed/imagebed"
)

// lambdaImage has a handler from testdata as its task, beside the runtime client that a script installs.
func lambdaImage(t *testing.T, handler string, base v1.Layer, install string, config v1.Config) string {
	dir := testbed.Cached(t, "lambda", install, func(dir string) {
		testbed.RunWithin(t, 10*time.Minute, containerbed.Outside(dir, "sh", "-ec", install)).Must(t)
	})
	code, err := os.ReadFile(filepath.Join("testdata", handler))
	testbed.Must(t, err)
	task := append(containerbed.Tree(t, "function", dir, "deps"), imagebed.File("function/"+handler, string(code)))
	config.WorkingDir = "/function"
	config.Env = []string{"PATH=/usr/local/bin"}
	// Each client has a part in C++. Node needs the same libraries.
	return imagebed.Layout(t,
		imagebed.Image(t, config, containerbed.LibrariesOf(t, "node"), base, imagebed.Layer(t, task...)))
}

func TestLambdasPythonClient(t *testing.T) {
	site := on(t, containerbed.Runc)
	image := lambdaImage(t, "app.py", containerbed.PythonLayer(t),
		"python3 -m pip install --quiet --no-compile --only-binary :all: --target . awslambdaric==4.2.3 boto3==1.45.8",
		v1.Config{Entrypoint: []string{"python3", "-m", "awslambdaric"}, Cmd: []string{"app.handler"}})
	s := site.up(project(`f: &f {image: %q, contract: lambda, start_timeout: 80s, env: {AWS_EC2_METADATA_DISABLED: "true"}}
abroad: {<<: *f, env: {AWS_REGION: eu-west-1, AWS_EC2_METADATA_DISABLED: "true"}}`, image))
	testbed.MustHave(t, s.MustCall("f?a=1;2&b=3", "").Body, `"query": {"a": "1;2", "b": "3"}`, `"region": "us-east-1"`,
		`"handler": "app.handler"`, `"root": "/function"`, `"trace": "Root=1-`)
	testbed.MustHave(t, s.MustCall("abroad", "").Body, `"region": "eu-west-1"`, "arn:aws:lambda:eu-west-1:")
	if reply := s.Do(call{Target: "f/fail"}); reply.Status != 502 || !strings.Contains(reply.Body, "on purpose") {
		t.Error(reply)
	}
}

func TestLambdasNodeClient(t *testing.T) {
	site := on(t, containerbed.Runc)
	image := lambdaImage(
		t,
		"app.mjs",
		containerbed.NodeLayer(t),
		`export npm_config_nodedir="$(node -p 'path.resolve(process.execPath, "../..")')"
MAKEFLAGS=-j2 npm install --prefix . --no-audit --no-fund aws-lambda-ric@4.0.2`,
		v1.Config{Entrypoint: []string{"node", "node_modules/aws-lambda-ric/index.mjs"}, Cmd: []string{"app.plain"}},
	)
	s := site.up(project(`plain: &f {image: %q, contract: lambda}
streamed: {<<: *f, args: [app.streamed], max: 1}`, image))
	testbed.MustHave(t, s.MustCall("plain?a=1;2", "").Body, `{"a":"1;2"}`)

	// The handler goes on only when it has heard from the test, which has then read the first part.
	proceed := make(chan struct{})
	port := serve(t, containerbed.OutsideIP, func(http.ResponseWriter, *http.Request) { <-proceed })
	signal := fmt.Sprintf("http://%s:%d", containerbed.OutsideIP, port)
	for path, status := range map[string]int{"/": 200, "/prelude": 201, "/break": 200} {
		response, err := s.Transport.RoundTrip(s.Request(t.Context(), call{Target: "streamed" + path + "?signal=" + signal}))
		testbed.Must(t, err)
		body := bufio.NewReader(response.Body)
		first, _ := body.ReadString('\n')
		proceed <- struct{}{}
		rest, err := io.ReadAll(body)
		_ = response.Body.Close()
		if first != "first\n" || response.StatusCode != status || response.Header.Get("Content-Type") != "text/event-stream" {
			t.Errorf("%s: %d %v %q", path, response.StatusCode, response.Header, first)
		}
		if broken := path == "/break"; (err != nil) != broken || !broken && string(rest) != "second\n" {
			t.Errorf("%s ended with %q and %v", path, rest, err)
		}
	}
	if reply := s.Do(call{Target: "streamed/fail"}); reply.Status != 502 || !strings.Contains(reply.Body, "on purpose") {
		t.Error(reply)
	}
}
