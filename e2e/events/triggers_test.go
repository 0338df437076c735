package events

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"tappet/internal/pki"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// trigger returns how one stands, and the gateway that runs it.
func (s *site) trigger(name string) (status spec.TriggerStatus, gateway string) {
	for _, g := range s.control.Status().Gateways {
		for _, status := range cmp.Or(g.Queue, &spec.QueueStatus{}).Triggers {
			if status.Name == name {
				return status, g.Label
			}
		}
	}
	return status, ""
}

func (s *site) awaitTrigger(name string) (gateway string) {
	s.Helper()
	testbed.Await(s, "the trigger "+name, func() bool {
		var status spec.TriggerStatus
		status, gateway = s.trigger(name)
		return gateway != "" && status.Problem == ""
	})
	return gateway
}

func TestScheduleFiresOnceBetweenGateways(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	gateways := map[string]*testbed.GatewayRole{
		"gateway": s.gateway,
		"other":   s.addGateway("other"),
		"third":   s.addGateway("third"),
	}
	s.cluster.Gateway("abroad", "b")
	config := `
functions: {f: {url: "$URL/record/f"}}
triggers:
  tick: {function: f, tag: b, schedule: "@every 1s", overlap: allow, zone: a}
`
	s.apply(config)
	first := s.awaitRuns(t, "f", 2)[0]
	if h := first.Header; h.Get("Ce-Specversion") != "1.0" || h.Get("Ce-Type") != "tappet.schedule" ||
		h.Get("Ce-Source") != "/triggers/tick" || h.Get("X-Tappet-Worker") != "b" {
		t.Error(h)
	}
	more := func(n int) { s.awaitRuns(t, "f", len(s.runsOf("f"))+n) }
	s.apply(config + `  yearly: {function: f, schedule: "0 0 29 2 *", timezone: Pacific/Auckland, zone: a}`)
	more(2)
	gateways[s.awaitTrigger("tick")].Terminate()
	more(3)
	orderly := len(s.runsOf("f"))
	s.awaitTrigger("yearly")
	testbed.MustHave(t, s.control.Tappet("status").Stdout, "NEXT RUN", "-02-2")
	gateways[s.awaitTrigger("tick")].Kill()
	more(3)
	s.control.Kill()
	more(3)

	var times []time.Time
	for _, r := range s.runsOf("f") {
		at, err := time.Parse(time.RFC3339, r.Header.Get("Ce-Time"))
		testbed.Must(t, err)
		times = append(times, at)
	}
	slices.SortFunc(times, time.Time.Compare)
	for i := 1; i < len(times); i++ {
		// Runs are missed only while a gateway that was killed is being replaced.
		if gap := times[i].Sub(times[i-1]); gap == 0 || gap > time.Second && i < orderly {
			t.Errorf("%s between the runs %d and %d: %v", gap, i-1, i, times)
		}
	}
}

func TestScheduleSkipsARunThatWouldOverlap(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.apply(`
functions: {f: {url: "$URL/record/f", tag: b}}
triggers:
  tick: {function: f, schedule: "@every 1s", zone: a}
  nowhere: {function: f, schedule: "@daily", zone: moon}
`)
	s.control.Tappet("drain", "--worker", "b").Must(t)
	testbed.Await(t, "runs to be skipped", func() bool {
		status, _ := s.trigger("tick")
		return status.Skipped >= 3 && status.Lag > 2*time.Second
	})
	if queued := s.control.Member("gateway").Queue.Queued; queued != 1 {
		t.Errorf("%d calls are queued", queued)
	}
	s.awaitProblem(admin.ProblemTrigger, `no gateway that is connected runs it; its zone is "moon"`)
}

// broker is Mosquitto, with TLS and a password.
type broker struct {
	*testing.T
	address, dir string
}

func startBroker(t *testing.T) broker {
	b := broker{t, testbed.FreeAddress(t), t.TempDir()}
	authority, err := pki.NewAuthority(t.TempDir())
	testbed.Must(t, err)
	_, err = authority.Issue(b.dir,
		pki.Request{Identity: spec.Profile{Label: "broker"}.Identity(spec.RoleWorker), Hosts: []string{"127.0.0.1"}})
	testbed.Must(t, err)
	_, port, _ := strings.Cut(b.address, ":")
	files{"mosquitto.conf": fmt.Sprintf("user root\nlistener %s 127.0.0.1\ncertfile %s/cert.pem\nkeyfile %[2]s/key.pem\n"+
		"password_file %[2]s/passwords\nmax_queued_messages 100000\nlog_type all\n", port, b.dir)}.WriteTo(t, b.dir)
	passwords := filepath.Join(b.dir, "passwords")
	testbed.Run(
		t,
		exec.Command(testbed.Need(t, "mosquitto_passwd"), "-b", "-c", passwords, "plant", "open sesame"),
	).Must(
		t,
	)
	server := exec.Command(testbed.Need(t, "mosquitto"), "-c", filepath.Join(b.dir, "mosquitto.conf"))
	testbed.Start(t, server).AwaitLine(0, "running")
	return b
}

func (b broker) publish(topic string, messages []string) {
	_, port, _ := strings.Cut(b.address, ":")
	cmd := exec.Command(testbed.Need(b, "mosquitto_pub"),
		"-h", "127.0.0.1", "-p", port, "--cafile", filepath.Join(b.dir, "ca.pem"),
		"-u", "plant", "-P", "open sesame", "-q", "1", "-t", topic, "--stdin-line")
	cmd.Stdin = strings.NewReader(strings.Join(messages, "\n") + "\n")
	testbed.Run(b, cmd).Must(b)
}

func (s *site) setSecret(name, value string) {
	cmd := testbed.Command(s, "secret", "set", name, "--admin", s.control.AdminAddress)
	cmd.Stdin = strings.NewReader(value)
	testbed.Run(s, cmd).Must(s)
}

// subscribe returns when messages to sensors/# reach the function f.
func (s *site) subscribe(b broker, keys string) {
	project := s.project(fmt.Sprintf(`
functions: {f: {url: "$URL/record/f", tag: b, idempotent: true}}
triggers:
  sensors:
    function: f
    zone: a
    mqtt: {url: "mqtts://%s", topic: "sensors/#", ca: ca.pem, username: plant, password: {stored: broker}}
    %s`, b.address, keys))
	ca, err := os.ReadFile(filepath.Join(b.dir, "ca.pem"))
	testbed.Must(s, err)
	project["ca.pem"] = string(ca)
	s.setSecret("broker", "wrong")
	s.control.Apply(project)
	s.awaitProblem(admin.ProblemTrigger, "authorized")
	s.setSecret("broker", "open sesame\n")
	s.awaitTrigger("sensors")
}

func numbered(from, to int, padding string) (messages []string) {
	for n := from; n < to; n++ {
		messages = append(messages, fmt.Sprint(n, padding))
	}
	return messages
}

// mustHaveOneCallEach lets a call that a kill has cut short run again, since the function is idempotent.
func (s *site) mustHaveOneCallEach(want []string) {
	s.Helper()
	var got []run
	testbed.Await(s, "every message to run", func() bool {
		got = slices.CompactFunc(s.runsOf("f"),
			func(a, b run) bool { return a.Header.Get("X-Call-Id") == b.Header.Get("X-Call-Id") })
		return len(got) >= len(want)
	})
	if !slices.Equal(bodiesOf(got), want) {
		s.Errorf("%.2000v", fmt.Sprint(bodiesOf(got)))
	}
}

func TestMQTT(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), startBroker(t)
	s.subscribe(b, "ordered: true")
	want := append([]string{"same", "same"}, numbered(0, 600, "")...)
	b.publish("sensors/hall ä", want[:400])
	first := s.awaitRuns(t, "f", 20)[0]
	if first.Header.Get("Ce-Subject") != "sensors/hall%20%C3%A4" || first.Header.Get("Ce-Type") != "tappet.mqtt" {
		t.Error(first.Header)
	}
	s.gateway.KillAndAwaitClosed()
	b.publish("sensors/hall ä", want[400:500])
	// Until a control plane is back too, the messages wait at the broker.
	s.control.Kill()
	s.gateway.Restart()
	b.publish("sensors/hall ä", want[500:])
	s.control.Restart()
	s.mustHaveOneCallEach(want)
	if strings.Contains(strings.Join(s.gateway.Lines(), "\n")+testbed.OnDisk(t, s.gateway.StateDir), "open sesame") {
		t.Error("the password is in the gateway's log or folder")
	}
}

func TestFullQueueSlowsMQTT(t *testing.T) {
	t.Parallel()
	s, b := newSite(t, "--queue-size", "1MiB"), startBroker(t)
	s.subscribe(b, "ordered: true")
	s.control.Tappet("drain", "--worker", "b").Must(t)
	want := numbered(0, 150, strings.Repeat(".", 10_000))
	b.publish("sensors/1", want)
	s.awaitProblem(admin.ProblemTrigger, "it is held up: the queue is full")
	s.control.Tappet("undrain", "--worker", "b").Must(t)
	s.mustHaveOneCallEach(want)
}

func TestNATS(t *testing.T) {
	t.Parallel()
	s, bus := newSite(t), testbed.StartNATS(t, 1)
	s.apply(fmt.Sprintf(`
functions: {f: {url: "$URL/record/f", idempotent: true}, g: {url: "$URL/record/g"}}
triggers:
  orders: {function: f, zone: a, ordered: true, nats: {url: %q, subject: "orders.>", stream: orders}}
  pings: {function: g, zone: a, nats: {url: %[1]q, subject: "pings.*"}}
`, bus.URL))
	s.awaitProblem(admin.ProblemTrigger, "stream not found")
	_, err := bus.CreateStream(t.Context(), jetstream.StreamConfig{Name: "orders", Subjects: []string{"orders.>"}})
	testbed.Must(t, err)
	s.awaitTrigger("orders")
	testbed.Must(t, bus.Conn().Publish("pings.one", []byte("ping")))
	if got := s.awaitRuns(t, "g", 1)[0]; got.body != "ping" || got.Header.Get("Ce-Subject") != "pings.one" {
		t.Error(got.body, got.Header)
	}

	want := numbered(0, 300, "")
	for i, message := range want {
		_, err := bus.Publish(t.Context(), "orders.new", []byte(message))
		testbed.Must(t, err)
		if i == 150 {
			s.awaitRuns(t, "f", 10)
			s.gateway.KillAndAwaitClosed()
		}
	}
	s.gateway.Restart()
	s.mustHaveOneCallEach(want)

	bus.Servers["nats-0"].Restart()
	want = append(want, "after the server's restart")
	testbed.Await(t, "the server", func() bool {
		_, err := bus.Publish(t.Context(), "orders.new", []byte(want[300]), jetstream.WithMsgID("last"))
		return err == nil
	})
	s.mustHaveOneCallEach(want)
}
