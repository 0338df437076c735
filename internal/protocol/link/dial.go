package link

import (
	"context"
	"errors"
	"net"
	"regexp"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"tappet/internal/pki"
	"tappet/internal/spec"
)

// Conversation is a client's side of one stream.
type Conversation[In, Out any] struct {
	// Send runs on a goroutine of its own until ctx ends. It may be nil.
	Send func(ctx context.Context, send func(*In) error)
	// Receive takes each message. An error ends the stream.
	Receive func(*Out) error
}

// Dialer opens a connection, as net.Dialer's DialContext does.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

type dialerKey struct{}

// WithDialer makes every stream under ctx connect through dial. Tests use it for a network in memory.
func WithDialer(ctx context.Context, dial Dialer) context.Context {
	return context.WithValue(ctx, dialerKey{}, dial)
}

// heardConn notes that bytes arrive, so that a large message on a slow link does not pass for silence.
type heardConn struct {
	net.Conn
	heard *atomic.Bool
}

func (c heardConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.heard.Store(true)
	return n, err
}

// Connect calls use with a connection to the control plane at address, and a context that ends if that falls silent.
// Without credentials it speaks in the clear.
func Connect(
	ctx context.Context, address string, own *pki.Credentials, use func(context.Context, *grpc.ClientConn) error,
) error {
	security := insecure.NewCredentials()
	if own != nil {
		security = credentials.NewTLS(own.ClientTLS(spec.RoleControl))
	}
	return connect(ctx, address, security, use)
}

func connect(
	ctx context.Context, address string, security credentials.TransportCredentials,
	use func(context.Context, *grpc.ClientConn) error,
) error {
	dial, isSet := ctx.Value(dialerKey{}).(Dialer)
	if !isSet {
		dial = (&net.Dialer{Timeout: 2 * time.Second}).DialContext
	}
	var heard atomic.Bool
	conn, err := grpc.NewClient(
		"passthrough:///"+address,
		grpc.WithTransportCredentials(security),
		grpc.WithStaticStreamWindowSize(Window),
		grpc.WithStaticConnWindowSize(Window),
		grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
			raw, err := dial(ctx, "tcp", address)
			return heardConn{raw, &heard}, err
		}),
	)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go watchSilence(ctx, &heard, stop)

	return use(ctx, conn)
}

// Converse talks to the control plane at address until the stream ends or falls silent, and says why it did.
func (m Method[In, Out]) Converse(
	ctx context.Context, address string, own *pki.Credentials, talk Conversation[In, Out],
) error {
	return Connect(ctx, address, own, func(ctx context.Context, conn *grpc.ClientConn) error {
		return m.converse(ctx, conn, talk)
	})
}

func (m Method[In, Out]) converse(ctx context.Context, conn *grpc.ClientConn, talk Conversation[In, Out]) error {
	stream, err := m.open(ctx, conn)
	if err == nil && talk.Send != nil {
		go talk.Send(ctx, stream.Send)
	}
	for err == nil {
		var message *Out
		if message, err = stream.Recv(); err == nil {
			err = talk.Receive(message)
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errors.New(status.Convert(err).Message())
}

func watchSilence(ctx context.Context, heard *atomic.Bool, stop context.CancelCauseFunc) {
	ticker := time.NewTicker(Heartbeat)
	defer ticker.Stop()
	for silence := time.Duration(0); silence < silenceTimeout; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		silence += Heartbeat
		if heard.Swap(false) {
			silence = 0
		}
	}
	stop(errors.New("it has fallen silent"))
}

var portNumber = regexp.MustCompile(`:\d+`)

// Cause is the same for attempts that fail for one reason, although each comes from a port of its own.
// Whoever keeps trying logs each new cause, so that a passing one does not hide a revocation.
func Cause(err error) string { return portNumber.ReplaceAllString(err.Error(), "") }
