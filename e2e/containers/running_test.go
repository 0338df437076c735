package containers

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/net/dns/dnsmessage"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
	. "tappet/internal/testbed/imagebed" //nolint:staticcheck // Layers read best as plain lists.
)

func TestImageIsHonoured(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *site) {
		config := v1.Config{
			Entrypoint: []string{
				"/app",
			},
			Cmd:        []string{"own"},
			Env:        []string{"KEPT=image", "REPLACED=image", "PORT=1"},
			User:       "fn",
			WorkingDir: "/srv",
		}
		image := Image(t, config, containerbed.ProbeLayer(t),
			Layer(t, Dir("srv"), Dir("etc"), File("etc/passwd", "fn:x:1234:2345::/srv:/app\n"), File("etc/group",
				"fn:x:2345:\nmore:x:77:fn\n"),
				File("gone", "1"), Dir("emptied"), File("emptied/old", "2"), File("first", "3"), HardLink("second", "first")),
			Layer(t, File(".wh.gone", ""), Dir("emptied"), File("emptied/.wh..wh..opq", ""), File("emptied/new", "4")))
		s := t.up(project(`own: {image: %q, env: {REPLACED: "a $b, 'c'"}}
other: {image: %q, args: [x, "y z"], port: 80, ready: "/ready?after=400ms"}`, Layout(t, image), Archive(t, image)))

		own := t.report(s.MustCall("own", ""))
		if !slices.Equal(own.Args, []string{"/app", "own"}) || own.Dir != "/srv" || own.UID != 1234 || own.GID != 2345 ||
			!slices.Contains(own.Groups, 77) {
			t.Errorf("%+v", own)
		}
		testbed.MustHave(t, "\n"+strings.Join(own.Env, "\n")+"\n", "\nKEPT=image\n",
			"\nREPLACED=a $b, 'c'\n", "\nPORT=8080\n", "\nport=8080\n", "\nK_SERVICE=own\n", "\nTAPPET_WORKER=local\n")
		other := t.report(s.MustCall("other", ""))
		if !slices.Equal(other.Args, []string{"/app", "x", "y z"}) || !slices.Contains(other.Env, "PORT=80") ||
			other.Age < 400*time.Millisecond {
			t.Errorf("%+v", other)
		}
		for target, want := range map[string]string{
			"read?q=/gone": "no such file", "read?q=/emptied/old": "no such file", "read?q=/emptied/new": "4", "read?q=/second": "3", "links?q=/first": "2",
			"write?q=/etc/passwd": "permission denied",
		} {
			testbed.MustHave(t, s.Do(call{Target: "own/" + target}).Body, want)
		}
	})
}

func TestContainerIsConfined(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *site) {
		s := t.up(project("a: {image: %[1]q, memory: 48MiB, cpu: 0.5}\nb: {image: %[1]q, processes: 32}", t.probe()))
		testbed.MustHave(t, s.MustCall("a/read?q=/proc/self/status", "").Body,
			"\nPid:\t1\n", "CapBnd:\t00000000000004eb", "NoNewPrivs:\t1", "Seccomp:\t2")
		testbed.MustHave(t, s.Do(call{Target: "a/read?q=/sys/fs/cgroup/cpu.max"}).Body+s.Do(call{
			Target: "a/read?q=/sys/fs/cgroup/cpu/cpu.cfs_quota_us",
		}).Body, "50000")
		s.MustCall("a/write?q=/mine", "")
		testbed.MustHave(t, s.Do(call{Target: "b/read?q=/mine"}).Body, "no such file")
		used := s.Metric("tappet_container_memory_bytes", `function="a"`)
		if t.runtime == containerbed.Runc && (used <= 0 || used > 48<<20) {
			t.Errorf("the container is said to use %v bytes", used)
		}
		s.MustCall("b/spawn?q=1", "")
		if reply := s.Do(call{Target: "b/spawn?q=40"}); reply.OK() {
			t.Errorf("40 processes started under a limit of 32: %s", reply)
		}

		testbed.MustHave(t, s.MustFailWith(call{Target: "a/eat"}, wire.FunctionFailed).Body, t.killedForMemory("48 MiB"))
		testbed.MustHave(t, s.Do(call{Target: "a/read?q=/mine"}).Body, "no such file")
	})
}

// serveNames answers every query for an IPv4 address with the tests' outside address.
func serveNames(t testing.TB) {
	conn, err := net.ListenPacket("udp", containerbed.OutsideIP+":53")
	testbed.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		for packet := make([]byte, 1500); ; {
			size, from, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			var message dnsmessage.Message
			if message.Unpack(packet[:size]) != nil || len(message.Questions) != 1 {
				continue
			}
			message.Response, message.RecursionAvailable, message.Additionals = true, true, nil
			if question := message.Questions[0]; question.Type == dnsmessage.TypeA {
				message.Answers = []dnsmessage.Resource{{
					Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
					Body:   &dnsmessage.AResource{A: netip.MustParseAddr(containerbed.OutsideIP).As4()},
				}}
			}
			answer, _ := message.Pack()
			_, _ = conn.WriteTo(answer, from)
		}
	}()
}

func serveText(t testing.TB, ip, text string) (port int) {
	return serve(t, ip, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) })
}

func TestNetwork(t *testing.T) {
	onBoth(t, func(t *site) {
		serveNames(t)
		s := t.up(project("f: {image: %q}", t.probe()))
		fetch := func(host string, port int) testbed.Reply {
			return s.Do(call{Target: "f/fetch?q=" + url.QueryEscape(fmt.Sprintf("http://%s:%d", host, port))})
		}
		if reply := fetch("database.test", serveText(t, containerbed.OutsideIP, "outside")); reply.Body != "outside" {
			t.Errorf("a server beyond the worker, by name: %s", reply)
		}
		hosts, private := []string{"127.0.0.1"}, serveText(t, "127.0.0.1", "private")
		if t.runtime == containerbed.Runc {
			// The container's gateway, which slirp4netns would otherwise take for the worker's loopback.
			hosts = append(hosts, "192.0.2.2")
		}
		for _, host := range hosts {
			if reply := fetch(host, private); reply.Status != http.StatusConflict {
				t.Errorf("the worker's loopback, by way of %s: %s", host, reply)
			}
		}
	})
}

func TestSecrets(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *site) {
		const first, second = "correct horse\nbattery staple\n", "another value"
		image := Image(t, v1.Config{Entrypoint: []string{"/app"}, User: "1000"}, containerbed.ProbeLayer(t))
		p := project(
			"box: {image: %q, secrets: &s {key: my key}, idle_timeout: 300ms}\nbare: {command: [%q], secrets: *s}\nlacking: {image: %[1]q, secrets: {key: absent}}",
			Layout(t, image),
			testbed.Build(t, "internal/testbed/containerbed/probe"),
		)
		p["my key"] = first
		s := t.up(p)
		for _, target := range []string{
			"box/read?q=/run/secrets/key", "box/read?q=/var/openfaas/secrets/key", "box/read?q=$TAPPET_SECRETS/key", "bare/read?q=$TAPPET_SECRETS/key",
		} {
			if reply := s.MustCall(target, ""); reply.Body != first {
				t.Errorf("%s: %s", target, reply)
			}
		}
		for _, function := range []string{"box", "bare"} {
			seen := len(s.Lines())
			s.MustCall(function+"/print?q=$TAPPET_SECRETS/key", "")
			s.AwaitLine(seen, "printed: [secret]")
		}
		t.mustBeRefused(s, "lacking", `cannot read the file of the secret "key": no such file`)

		awaitMetric(t, s, 0, "tappet_instances", `function="box"`)
		awaitMetric(t, s, 1, "tappet_prepared_containers", `function="box"`)
		files{"my key": second}.WriteTo(t, s.Dir)
		if reply := s.MustCall("box/read?q=/run/secrets/key", ""); reply.Body != second {
			t.Errorf("a container that was created ahead kept the old secret: %s", reply)
		}
		public := strings.Join(s.Lines(), "\n") + s.Tappet("status", "--json").Must(t) + s.Metrics() + s.MustCall("box",
			"").Body
		if strings.Contains(public, "horse") || strings.Contains(public, "staple") || strings.Contains(public, second) {
			t.Errorf("a secret shows in\n%s", public)
		}
	})
}
