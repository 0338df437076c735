package link

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"tappet/internal/code/blobs"
	"tappet/internal/pki"
)

// Code sends blobs, on a connection of its own so that they do not hold up a member's stream.
const Code Method[CodeRequest, Chunk] = "Code"

// CodeRequest comes from the worker with this label or, with none, from a peer.
type CodeRequest struct {
	Worker string `json:"worker,omitempty"`
	blobs.Request
}

// Chunk is sent as it is, and not as JSON.
type Chunk []byte

// ChunkWriter sends what is written to it.
type ChunkWriter struct {
	Stream grpc.BidiStreamingServer[CodeRequest, Chunk]
}

func (w ChunkWriter) Write(data []byte) (int, error) {
	// gRPC keeps the bytes until they have gone out.
	if err := w.Stream.Send(new(Chunk(bytes.Clone(data)))); err != nil {
		return 0, err
	}
	return len(data), nil
}

// CodeStatus returns the error with which a control plane ends the stream.
func CodeStatus(err error) error {
	switch {
	case errors.Is(err, blobs.ErrDenied):
		return status.Error(codes.PermissionDenied, err.Error())
	case errors.Is(err, blobs.ErrMissing):
		return status.Error(codes.NotFound, err.Error())
	}
	return err
}

// FetchCode asks control planes in turn, until one has sent anything. It is a blobs.Fetch: its error is final only if
// every control plane's is.
func FetchCode(ctx context.Context, addresses []string, own *pki.Credentials, request CodeRequest, to io.Writer) error {
	var denied, passing error
	for _, address := range addresses {
		sent := false
		err := Connect(ctx, address, own, func(ctx context.Context, conn *grpc.ClientConn) (err error) {
			sent, err = receiveCode(ctx, conn, request, to)
			return err
		})
		failure := fmt.Errorf("from %s: %s", address, status.Convert(err).Message())
		switch code := status.Code(err); {
		case err == nil:
			return nil
		case sent:
			return failure
		case code == codes.PermissionDenied:
			denied = blobs.ErrDenied
		// A control plane of the first release has no code.
		case code != codes.NotFound && code != codes.Unimplemented:
			passing = cmp.Or(passing, failure)
		}
	}
	return cmp.Or(passing, denied, blobs.ErrMissing)
}

func receiveCode(ctx context.Context, conn *grpc.ClientConn, request CodeRequest, to io.Writer) (sent bool, _ error) {
	stream, err := Code.open(ctx, conn)
	if err != nil {
		return false, err
	}
	// If this fails, Recv says why.
	_ = stream.Send(&request)
	for ; ; sent = true {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return sent, nil
		} else if err != nil {
			return sent, err
		}
		if _, err := to.Write(*chunk); err != nil {
			return true, err
		}
	}
}

// FetchCode downloads for a worker: from the control plane of its zone, then from its own, and then from any.
func (m *Member) FetchCode(ctx context.Context, worker string, request blobs.Request, to io.Writer) error {
	m.mu.Lock()
	preferred := []string{m.codeFrom, m.address}
	m.mu.Unlock()
	var addresses []string
	for _, address := range slices.Concat(preferred, m.ControlPlanes()) {
		if address != "" && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	if len(addresses) == 0 {
		return errors.New("no control plane is known")
	}
	return FetchCode(ctx, addresses, m.Credentials, CodeRequest{worker, request}, to)
}
