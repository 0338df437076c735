package pinger

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"
)

// member answers pings, except while it is frozen.
type member struct{ thawed atomic.Pointer[chan struct{}] }

func (m *member) freezeFor(length time.Duration) {
	thawed := make(chan struct{})
	m.thawed.Store(&thawed)
	time.AfterFunc(length, func() { close(thawed) })
}

func (m *member) dial(context.Context) (net.Conn, error) {
	near, far := net.Pipe()
	go func() {
		_, _ = io.CopyN(io.Discard, far, int64(len(http2.ClientPreface)))
		framer := http2.NewFramer(far, far)
		for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
			if ping, isPing := frame.(*http2.PingFrame); isPing {
				<-*m.thawed.Load()
				_ = framer.WritePing(true, ping.Data)
			}
		}
	}()
	return near, nil
}

func TestOnlyALongSilenceIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m member
		var silent, ever atomic.Bool
		m.freezeFor(0)
		go Watch(t.Context(), m.dial, func(now bool) {
			silent.Store(now)
			ever.Store(true)
		})
		for range 10 {
			m.freezeFor(2 * time.Second)
			time.Sleep(3100 * time.Millisecond)
		}
		if ever.Load() {
			t.Fatal("stalls of 2 s were taken for a freeze")
		}
		m.freezeFor(time.Minute)
		time.Sleep(3300 * time.Millisecond)
		if !silent.Load() {
			t.Fatal("the freeze was not found within 3.3 s")
		}
		time.Sleep(57 * time.Second)
		if silent.Load() {
			t.Fatal("it was still silent 0.3 s after it had thawed")
		}
	})
}

func TestRefusedConnectionIsNoSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refuse := func(context.Context) (net.Conn, error) { return nil, syscall.ECONNREFUSED }
		go Watch(t.Context(), refuse, func(bool) { t.Error("it was reported") })
		time.Sleep(time.Minute)
	})
}
