package testbed

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"tappet/internal/spec"
	"tappet/internal/util/ports"
)

// Link is one slow link that many connections share, made of TCP relays on loopback. Unlike a Network it needs no
// privileges. It loses nothing, and so shows none of TCP's congestion control.
type Link struct {
	t                 testing.TB
	delay             time.Duration
	outward, backward *rate.Limiter
}

// linkChunk is the most that one connection sends before another has its turn.
const linkChunk = 16 << 10

// NewLink returns a link with this rate and this delay in each direction. A rate of zero means no limit.
func NewLink(t testing.TB, bitsPerSecond float64, delay time.Duration) *Link {
	limit := rate.Inf
	if bitsPerSecond > 0 {
		limit = rate.Limit(bitsPerSecond / 8)
	}
	// The burst makes up for a relay that wakes late.
	const burst = 4 * linkChunk
	return &Link{t, delay, rate.NewLimiter(limit, burst), rate.NewLimiter(limit, burst)}
}

// Relay is the near end of a link, for one server at its far end.
type Relay struct {
	Address string
	// Delivered counts the bytes that have crossed toward the server, and Returned those that came from it.
	Delivered, Returned atomic.Int64
}

// To returns a relay to the server at the address.
func (l *Link) To(server string) *Relay {
	listener, err := ports.Listen("127.0.0.1:0")
	Must(l.t, err)
	r := &Relay{Address: listener.Addr().String()}
	ctx, stop := context.WithCancel(context.Background())
	var tasks sync.WaitGroup
	l.t.Cleanup(func() {
		stop()
		_ = listener.Close()
		tasks.Wait()
	})
	tasks.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			tasks.Go(func() { l.connect(ctx, near, server, r) })
		}
	})
	return r
}

// connect returns when either side has closed.
func (l *Link) connect(ctx context.Context, near net.Conn, server string, r *Relay) {
	defer near.Close()
	far, err := net.Dial("tcp", server)
	if err != nil {
		return
	}
	defer far.Close()
	ctx, stop := context.WithCancel(ctx)
	go func() {
		defer stop()
		l.carry(ctx, near, far, l.outward, &r.Delivered)
	}()
	go func() {
		defer stop()
		l.carry(ctx, far, near, l.backward, &r.Returned)
	}()
	<-ctx.Done()
}

func (l *Link) carry(ctx context.Context, from io.Reader, to io.Writer, limiter *rate.Limiter, count *atomic.Int64) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan chunk, 1024)
	go func() {
		defer close(inFlight)
		for {
			data := make([]byte, linkChunk)
			size, err := from.Read(data)
			if err != nil || limiter.WaitN(ctx, size) != nil {
				return
			}
			inFlight <- chunk{data[:size], time.Now().Add(l.delay)}
		}
	}()
	for c := range inFlight {
		time.Sleep(time.Until(c.due))
		count.Add(int64(len(c.data)))
		// After a failed write, the other direction finds the connection closed.
		_, _ = to.Write(c.data)
	}
}

// WorkerBehind starts an invoker that proxies reach over the link. Its own connection to the control plane is direct.
func (c *Cluster) WorkerBehind(link *Link, profile spec.Profile) *Relay {
	c.t.Helper()
	address := FreeAddress(c.t)
	relay := link.To(address)
	c.Worker(profile, "--listen", address, "--advertise", relay.Address)
	return relay
}
