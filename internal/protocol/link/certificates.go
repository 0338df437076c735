package link

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"tappet/internal/pki"
	"tappet/internal/spec"
)

// Enrol gives a new machine its first certificate. Renew gives a member its next one, for the key that it connects
// with.
const (
	Enrol Method[EnrolRequest, pki.Issued] = "Enrol"
	Renew Method[struct{}, pki.Issued]     = "Renew"
)

// JoinSecretKey is where the join token's secret is in the metadata, so that no message is read from a stranger.
const JoinSecretKey = "tappet-join"

// EnrolRequest holds a certificate request, of which only the key counts.
type EnrolRequest struct {
	Request []byte `json:"request"`
	// Roles are those that the program can play. A token for another is refused, and not spent.
	Roles []spec.Role `json:"roles"`
}

// ErrRefused is for an answer that asking again would not change.
var ErrRefused = errors.New("refused")

// AskToEnrol spends a join token at a control plane.
func AskToEnrol(
	ctx context.Context,
	address string,
	token pki.JoinToken,
	request EnrolRequest,
) (issued pki.Issued, _ error) {
	ctx = metadata.AppendToOutgoingContext(ctx, JoinSecretKey, token.Secret)
	security := credentials.NewTLS(token.ClientTLS())
	err := connect(ctx, address, security, func(ctx context.Context, conn *grpc.ClientConn) (err error) {
		issued, err = Enrol.askOnce(ctx, conn, &request)
		return err
	})
	return issued, err
}

// AskToRenew asks a control plane for the member's next certificate.
func AskToRenew(ctx context.Context, address string, own *pki.Credentials) (issued pki.Issued, _ error) {
	err := Connect(ctx, address, own, func(ctx context.Context, conn *grpc.ClientConn) (err error) {
		issued, err = Renew.askOnce(ctx, conn, &struct{}{})
		return err
	})
	return issued, err
}

func (m Method[In, Out]) askOnce(ctx context.Context, conn *grpc.ClientConn, question *In) (none Out, _ error) {
	var answer *Out
	stream, err := m.open(ctx, conn)
	if err == nil {
		// If this fails, Recv says why.
		_ = stream.Send(question)
		answer, err = stream.Recv()
	}
	switch failure := status.Convert(err); failure.Code() {
	case codes.OK:
		return *answer, nil
	case codes.PermissionDenied:
		return none, fmt.Errorf("%w: %s", ErrRefused, failure.Message())
	default:
		return none, errors.New(failure.Message())
	}
}

// Path is the method's name in gRPC.
func (m Method[In, Out]) Path() string { return "/" + m.service() + "/Stream" }
