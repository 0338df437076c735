package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// doors is one of each server that a careless client can reach.
type doors struct {
	*testing.T
	control *testbed.ControlRole
	gateway *testbed.GatewayRole
	worker  *testbed.Role
	witness *testbed.Witness
}

func openDoors(t *testing.T, descriptors int) doors {
	cluster := testbed.NewCluster(t)
	cluster.Descriptors = descriptors
	d := doors{
		t,
		cluster.Control("control"),
		cluster.Gateway("gateway", "", "--threads", "2"),
		cluster.Worker(spec.Profile{Label: "a", Slots: 4}),
		testbed.NewWitness(t),
	}
	d.control.AwaitHealthy("gateway", "a")
	d.apply("f")
	return d
}

func (d doors) apply(function string) {
	d.control.Apply(files{
		"tappet.yaml": fmt.Sprintf("{version: 1, queue: 8, functions: {%s: {url: %q}, brief: {url: %[2]q, timeout: 2s}}}",
			function, d.witness.URL),
	})
}

func (d doors) addresses() map[string]string {
	return map[string]string{
		"gateway": d.gateway.Role.Address, "invoker": d.worker.Address, "admin": d.control.AdminAddress,
	}
}

func (d doors) dial(address, text string) net.Conn {
	conn, err := net.Dial("tcp", address)
	testbed.Must(d, err)
	d.Cleanup(func() { _ = conn.Close() })
	testbed.Must(d, conn.SetDeadline(time.Now().Add(testbed.Patience)))
	// The server may answer and hang up before all of it is sent.
	_, _ = io.WriteString(conn, text)
	return conn
}

func (d doors) status(address, headers string) int {
	response, err := http.ReadResponse(bufio.NewReader(d.dial(address,
		"POST /function/f HTTP/1.1\r\nHost: localhost\r\n"+headers+"\r\n")), nil)
	testbed.Must(d, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestHugeHeadersMeetTheirLimits(t *testing.T) {
	t.Parallel()
	d := openDoors(t, 0)
	sized := func(kib int) string { return "X-Big: " + strings.Repeat("x", kib<<10) + "\r\n" }
	counted := func(n int) (headers string) {
		for i := range n {
			headers += fmt.Sprintf("X-%d: x\r\n", i)
		}
		return headers
	}
	for _, c := range []struct {
		door, within, over string
		usual              int
	}{
		{"gateway", sized(95), sized(97), http.StatusOK},
		{"gateway", counted(980), counted(1001), http.StatusOK},
		// This is no offer, and no request that the API knows.
		{"invoker", sized(1023), sized(1040), http.StatusServiceUnavailable},
		{"admin", sized(127), sized(140), http.StatusNotFound},
	} {
		address := d.addresses()[c.door]
		within, over := d.status(address, c.within), d.status(address, c.over)
		if within != c.usual || over != http.StatusRequestHeaderFieldsTooLarge {
			t.Errorf("the %s answers %d to %d bytes, and %d to %d", c.door, within, len(c.within), over, len(c.over))
		}
	}
}

func TestSlowCallersHoldNoSlotAndAreLetGo(t *testing.T) {
	t.Parallel()
	d := openDoors(t, 0)
	var slow sync.WaitGroup
	defer slow.Wait()
	for door, address := range d.addresses() {
		for range 10 {
			d.dial(address, "POST /function/f HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\nnever finished")
		}
		conn := d.dial(address, "POST /function/f HTTP/1.1\r\nHost: localhost\r\nX-Slow: ")
		slow.Go(func() {
			for _, err := conn.Write([]byte("x")); err == nil; _, err = conn.Write([]byte("x")) {
				time.Sleep(time.Second)
			}
		})
		slow.Go(func() {
			defer conn.Close()
			if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
				t.Errorf("the %s lets headers trickle for ever", door)
			}
		})
	}
	testbed.MustAllSucceed(t, d.gateway.Burst(4, call{Target: "f"}))

	// These never read their replies, and so hold every slot until the function's timeout.
	started := make(chan struct{}, 4)
	d.witness.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		started <- struct{}{}
		for chunk := make([]byte, 1<<16); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	})
	for range cap(started) {
		d.dial(d.gateway.Role.Address, "POST /function/brief/endless HTTP/1.1\r\nHost: localhost\r\n\r\n")
	}
	testbed.Await(t, "the replies to begin", func() bool { return len(started) == cap(started) })
	testbed.Await(t, "their slots to be freed", func() bool { running, _ := d.witness.Running("a"); return running == 0 })
	d.gateway.MustCall("f", "")
}

func TestFloodOfCallsIsTurnedAwayUnrun(t *testing.T) {
	const calls, slots, queue = 300, 4, 8
	d := openDoors(t, 0)
	for range slots {
		d.witness.Hold(d.gateway.Gateway, "f", "")
	}
	replies := make(chan testbed.Reply, calls)
	for range calls {
		go func() { replies <- d.gateway.Do(call{Target: "f"}) }()
	}
	for range calls - queue {
		if reply := <-replies; reply.Code != wire.NoWorker.Code || len(d.witness.Runs(reply.ID)) > 0 {
			t.Fatal(reply)
		}
	}
	d.witness.Release()
	for range queue {
		// On a busy machine, one may have waited its time out.
		if reply := <-replies; !reply.OK() && reply.Code != wire.NoWorker.Code {
			t.Error(reply)
		}
	}
	d.gateway.MustCall("f", "")
}

func TestFloodOfConnectionsLeavesDescriptorsForTheRest(t *testing.T) {
	const descriptors, ownUse = 400, 100
	for door, share := range map[string]int{
		"gateway": descriptors / 3, "invoker": descriptors / 2, "admin": descriptors / 8,
	} {
		t.Run(door, func(t *testing.T) {
			d := openDoors(t, descriptors)
			pid := map[string]int{
				"gateway": testbed.EnvoyOf(t, d.gateway.Pid()), "invoker": d.worker.Pid(), "admin": d.control.Pid(),
			}[door]
			open := func() int {
				count, err := (&process.Process{Pid: int32(pid)}).NumFDs()
				testbed.Must(t, err)
				return int(count)
			}
			d.gateway.MustCall("f", "")
			var flood []net.Conn
			for range descriptors + 50 {
				flood = append(flood, d.dial(d.addresses()[door], ""))
			}
			testbed.Await(t, "the flood to arrive", func() bool { return open() >= share })
			// Each of these is on a connection that was there before.
			testbed.MustAllSucceed(t, []testbed.Reply{d.gateway.Do(call{Target: "f?sleep=1500ms"})})
			d.control.AwaitHealthy("gateway", "a")
			if count := open(); count > share+ownUse {
				t.Errorf("%d descriptors are open", count)
			}
			for _, conn := range flood {
				_ = conn.Close()
			}
			testbed.Await(t, "the flood to leave", func() bool { return open() < ownUse })
			d.apply("g")
			testbed.MustAllSucceed(t, testbed.NewGateway(t, d.gateway.Role.Address).Burst(4, call{Target: "g"}))
		})
	}
}
