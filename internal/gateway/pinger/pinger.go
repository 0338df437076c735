// Package pinger finds the members that have stopped answering, though their kernels still take connections.
//
// Envoy's own health checks would do that once for each leg of each member, and would delay every new leg.
package pinger

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"golang.org/x/net/http2"

	"tappet/internal/util/backoff"
)

const (
	interval = time.Second
	// A member is silent once a ping is late by timeout, and still is after grace.
	// The grace lets us read the answer if it was this process that stalled.
	timeout = 2 * time.Second
	grace   = 200 * time.Millisecond
	// redialAfter gives up a connection, since TCP may take long to notice that a cut link is back.
	redialAfter = 3 * time.Second
)

// Dialer connects to one member, and finishes any handshake.
type Dialer func(ctx context.Context) (net.Conn, error)

// Watch pings a member until ctx ends, and reports when it falls silent and when it answers again.
// A refused or broken connection counts as an answer: Envoy learns as much at once, and loses no call by it.
func Watch(ctx context.Context, dial Dialer, report func(silent bool)) {
	answers := make(chan struct{})
	go func() {
		for ctx.Err() == nil {
			converse(ctx, dial, answers)
		}
	}()
	late := time.NewTimer(timeout)
	defer late.Stop()
	for silent, inGrace := false, false; ; {
		select {
		case <-ctx.Done():
			return
		case <-answers:
			if silent {
				report(false)
			}
			silent, inGrace = false, false
			late.Reset(interval + timeout)
		case <-late.C:
			if inGrace {
				silent = true
				report(true)
			} else {
				inGrace = true
				late.Reset(grace)
			}
		}
	}
}

// converse pings on one connection until that fails.
func converse(ctx context.Context, dial Dialer, answers chan<- struct{}) {
	goOn := func(err error) bool {
		if isTimeout(err) {
			return false
		}
		select {
		case answers <- struct{}{}:
		case <-ctx.Done():
		}
		return backoff.Sleep(ctx, interval) && err == nil
	}
	dialing, cancel := context.WithTimeout(ctx, redialAfter)
	conn, err := dial(dialing)
	cancel()
	if err != nil {
		goOn(err)
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	framer := http2.NewFramer(conn, conn)
	// If these fail, so does the first ping.
	_, _ = io.WriteString(conn, http2.ClientPreface)
	_ = framer.WriteSettings()
	for again := true; again; {
		_ = conn.SetDeadline(time.Now().Add(redialAfter))
		again = goOn(ping(framer))
	}
}

func isTimeout(err error) bool {
	network, ok := errors.AsType[net.Error](err)
	return ok && network.Timeout()
}

func ping(framer *http2.Framer) error {
	err := framer.WritePing(false, [8]byte{})
	for err == nil {
		var frame http2.Frame
		frame, err = framer.ReadFrame()
		switch f := frame.(type) {
		case *http2.PingFrame:
			if f.IsAck() {
				return nil
			}
			err = framer.WritePing(true, f.Data)
		case *http2.SettingsFrame:
			if !f.IsAck() {
				err = framer.WriteSettingsAck()
			}
		case *http2.GoAwayFrame:
			return io.EOF
		}
	}
	return err
}
