package control

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/peer"

	"tappet/internal/pki"
	"tappet/internal/protocol/link"
	"tappet/internal/protocol/node"
	"tappet/internal/spec"
)

// Serve runs the control plane on a listener for proxies, invokers and peers, until ctx ends.
func (p *Plane) Serve(ctx context.Context, listener net.Listener) error {
	options := []grpc.ServerOption{
		grpc.MaxRecvMsgSize(link.MaxMessage), grpc.ForceServerCodecV2(codec{}),
		// Thousands of connections each carry a small message a second.
		grpc.ReadBufferSize(4 << 10), grpc.StaticStreamWindowSize(link.Window), grpc.StaticConnWindowSize(link.Window),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 2 * time.Second, Timeout: 6 * time.Second}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{
			MinTime: 500 * time.Millisecond, PermitWithoutStream: true,
		}),
	}
	if own := p.options.Credentials; own != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(own.ServerTLS(spec.Roles...))))
	}
	server := grpc.NewServer(options...)
	p.xds.Register(server)
	link.Join.Serve(server, p.join)
	shareMethod.Serve(server, p.share)
	askMethod.Serve(server, p.answerPeer)

	ctx, stop := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(listener)
		stop()
	}()
	p.inputs.Go(func() { p.judge(ctx) })
	// The loop ends before the streams do. Otherwise it would take every member for gone, and tell the proxies so.
	p.run(ctx)
	server.Stop()
	if err := <-served; !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

// peerIdentity is nil when links are not secured.
func (p *Plane) peerIdentity(ctx context.Context) (*spec.Identity, error) {
	if p.options.Credentials == nil {
		return nil, nil
	}
	if from, ok := peer.FromContext(ctx); ok {
		if info, ok := from.AuthInfo.(credentials.TLSInfo); ok && len(info.State.PeerCertificates) > 0 {
			identity, err := pki.IdentityOf(info.State.PeerCertificates[0])
			return &identity, err
		}
	}
	return nil, errors.New("it showed no certificate")
}

func (p *Plane) authorize(ctx context.Context, claim spec.Identity) error {
	identity, err := p.peerIdentity(ctx)
	if err != nil || identity == nil {
		return err
	}
	return identity.Vouches(claim)
}

func (p *Plane) authorizeProxy(ctx context.Context, proxy node.Proxy) error {
	err := p.authorize(ctx, spec.Identity{Role: proxy.Role, Label: proxy.Label, Zone: proxy.Zone})
	if err != nil {
		p.turnedAway(fmt.Sprintf("the %s %.128q was turned away: %v", proxy.Role, proxy.Label, err))
	}
	return err
}

const (
	maxComplaints  = 20
	complaintLasts = 30 * time.Second
)

// turnedAway logs a peer that keeps trying only once, and shows it in the status while it does.
func (p *Plane) turnedAway(complaint string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for old, at := range p.complaints {
		if time.Since(at) > complaintLasts {
			delete(p.complaints, old)
		}
	}
	_, known := p.complaints[complaint]
	if known || len(p.complaints) < maxComplaints {
		p.complaints[complaint] = time.Now()
		if !known {
			p.options.Log.Warn(complaint)
		}
	}
}
