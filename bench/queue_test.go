package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/shirou/gopsutil/v4/process"

	"tappet/internal/testbed"
)

const queueCallers, queueTurns = 64, 7

var kibibyte = bytes.Repeat([]byte("x"), 1<<10)

// perSecond has the callers do n things between them.
func perSecond(n int, do func(), awaitEnd func()) float64 {
	var left atomic.Int64
	left.Store(int64(n))
	var callers sync.WaitGroup
	began := time.Now()
	for range queueCallers {
		callers.Go(func() {
			for left.Add(-1) >= 0 {
				do()
			}
		})
	}
	callers.Wait()
	awaitEnd()
	return float64(n) / time.Since(began).Seconds()
}

// barePublisher has a server in this process, which syncs each message as the queue's does.
func barePublisher(b *testing.B) (publish func()) {
	s, err := server.NewServer(
		&server.Options{DontListen: true, NoSigs: true, JetStream: true, StoreDir: b.TempDir(), SyncAlways: true},
	)
	testbed.Must(b, err)
	s.Start()
	b.Cleanup(s.Shutdown)
	testbed.Await(b, "NATS", func() bool { return s.ReadyForConnections(time.Second) })
	conn, err := nats.Connect("", nats.InProcessServer(s))
	testbed.Must(b, err)
	b.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	testbed.Must(b, err)
	_, err = js.CreateStream(b.Context(), jetstream.StreamConfig{Name: "bare", Subjects: []string{"bare"}})
	testbed.Must(b, err)
	return func() {
		if _, err := js.Publish(b.Context(), "bare", kibibyte); err != nil {
			b.Error(err)
		}
	}
}

// queueing is a system in which the function f runs, and the calls to blocked wait for a worker that is drained.
type queueing struct {
	*testbed.System
	b   *testing.B
	ran atomic.Int64
}

func upQueueing(b *testing.B) *queueing {
	q := &queueing{b: b}
	function := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { q.ran.Add(1) }))
	b.Cleanup(function.Close)
	q.System = testbed.Up(b, testbed.Files{
		"tappet.yaml": fmt.Sprintf(`{version: 1, workers: {a: {slots: 256}, b: {}},
  functions: {f: {url: %q, tag: a}, blocked: {url: %[1]q, tag: b}}}`, function.URL),
		"policy.yaml": "- a:\n    - workers: [a]\n  followup: fail\n- b:\n    - workers: [b]\n  followup: fail\n",
	}.Dir(b))
	q.Tappet("drain", "b").Must(b)
	return q
}

func (q *queueing) offer(function string) {
	request := q.Request(q.b.Context(), testbed.Call{Body: kibibyte})
	request.URL.Path = "/async-function/" + function
	if reply := q.Send(request); reply.Status != http.StatusAccepted {
		q.b.Error(reply)
	}
}

func (q *queueing) accept(n int) float64 {
	return perSecond(n, func() { q.offer("blocked") }, func() {})
}

// refuse makes requests that go as far as the queue, which then stores nothing.
func (q *queueing) refuse(n int) float64 {
	return perSecond(n, func() {
		request := q.Request(q.b.Context(), testbed.Call{Body: kibibyte, Header: http.Header{"X-Tapp-Delay": {"never"}}})
		request.URL.Path = "/async-function/blocked"
		if reply := q.Send(request); reply.Status != http.StatusBadRequest {
			q.b.Error(reply)
		}
	}, func() {})
}

// run counts from the first offer until the last call has run.
func (q *queueing) run(n int) float64 {
	want := q.ran.Load() + int64(n)
	return perSecond(n, func() { q.offer("f") }, func() {
		testbed.Await(q.b, "the calls to run", func() bool { return q.ran.Load() >= want })
	})
}

// supervisorMiB leaves out the gateway's Envoy, which holds nothing of a backlog.
func (q *queueing) supervisorMiB() float64 {
	const settle = 15 * time.Second
	time.Sleep(settle)
	memory, err := (&process.Process{Pid: int32(q.Member("gateway").Pid)}).MemoryInfo()
	testbed.Must(q.b, err)
	return float64(memory.RSS) / (1 << 20)
}

func BenchmarkQueue(b *testing.B) {
	const calls = 5000
	publish, q := barePublisher(b), upQueueing(b)
	q.run(calls)
	var bare, accepted, ran, refused []float64
	for range queueTurns {
		bare = append(bare, perSecond(calls, publish, func() {}))
		accepted = append(accepted, q.accept(calls))
		ran = append(ran, q.run(calls))
		refused = append(refused, q.refuse(calls))
	}
	record(b, "Calls accepted a second", "%s", ratio{accepted, bare, "calls/s"}.against(atLeast(0.7)))
	record(b, "Calls accepted and run a second", "%s", ratio{ran, bare, "calls/s"}.against(atLeast(0.25)))
	record(b, "Calls that reach the queue and are not stored", "%s", ratio{refused, bare, "calls/s"})
}

func BenchmarkBacklog(b *testing.B) {
	const calls = 5000
	behind, idle := upQueueing(b), upQueueing(b)
	behind.accept(10_000)
	small := behind.supervisorMiB()
	behind.accept(90_000)
	record(b, "Memory with a backlog of 100,000", "%s",
		ratio{[]float64{behind.supervisorMiB()}, []float64{small}, "MiB"}.against(atMost(2)))

	f := compareIn(
		b,
		queueTurns,
		side{
			url:         callURL(behind.Address),
			connections: queueCallers,
		},
		side{url: callURL(idle.Address), connections: queueCallers},
	)
	record(b, "Another function's calls a second", "%s", f[0].rateTo(f[1]).against(atLeast(0.9)))
	var with, without []float64
	for range queueTurns {
		with, without = append(with, behind.run(calls)), append(without, idle.run(calls))
	}
	record(b, "Its asynchronous calls a second", "%s", ratio{with, without, "calls/s"}.against(atLeast(0.9)))
}
