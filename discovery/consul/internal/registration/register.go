// Package registration keeps a process registered with its Consul agent, by a heartbeat against a TTL check.
package registration

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"regexp"
	"strconv"
	"time"

	"github.com/hashicorp/consul/api"

	"tappet/discovery/consul/internal/meta"
	"tappet/discovery/consul/internal/query"
	"tappet/internal/spec"
)

const (
	// heartbeatInterval also bounds each call to the agent, which blocks for much longer when there is no leader.
	heartbeatInterval = 2 * time.Second
	checkTTL          = 3 * heartbeatInterval
	// deregisterAfter clears away the registration of a process that was killed and never came back.
	deregisterAfter = time.Hour
)

// Keep keeps a worker, controller or control plane registered with the agent until ctx ends, and then removes it.
// An address without a host, or with an unspecified one, stands for the address of the agent's node.
func Keep(
	ctx context.Context, agent *api.Agent, log *slog.Logger, role spec.Role, profile spec.Profile, address string,
) {
	service, err := Service(role, profile, address)
	if errors.Is(err, meta.ErrTooLarge) && profile.Platform != nil {
		log.Warn("registering in Consul without the platform's functions and CA", "reason", err)
		service, err = Service(role, withoutBulk(profile), address)
	}
	if err != nil {
		log.Error("cannot register in Consul", "error", err)
		<-ctx.Done()
		return
	}
	r := Heartbeat{Agent: agent, Service: service}
	outage := query.Outage{Log: log.With("registering", service.ID)}
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		err := r.Renew(ctx)
		if ctx.Err() == nil {
			outage.Note(err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	if err := r.deregister(context.WithoutCancel(ctx)); err != nil && r.registered {
		log.Warn("cannot deregister from Consul; the check will expire instead", "service", service.ID, "error", err)
	}
}

// withoutBulk drops a platform's large fields. The invoker still uses them, and still refuses a function that its
// platform lacks. The control plane then assumes that the platform may have any function.
func withoutBulk(profile spec.Profile) spec.Profile {
	platform := *profile.Platform
	platform.Functions = nil
	platform.CA = ""
	profile.Platform = &platform
	return profile
}

// Heartbeat renews one registration.
type Heartbeat struct {
	Agent      *api.Agent
	Service    *api.AgentServiceRegistration
	registered bool
}

// Renew registers after any failed heartbeat, since versions of Consul differ in how they say that they lost a check.
func (r *Heartbeat) Renew(ctx context.Context) error {
	if r.registered && r.pass(ctx) == nil {
		return nil
	}
	call, cancel := context.WithTimeout(ctx, heartbeatInterval)
	defer cancel()
	// ReplaceExistingChecks would end maintenance mode.
	err := r.Agent.ServiceRegisterOpts(r.Service, api.ServiceRegisterOpts{}.WithContext(call))
	r.registered = err == nil
	if err != nil {
		return err
	}
	// A check that an earlier process left behind keeps its old status until it is told otherwise.
	return r.pass(ctx)
}

func (r *Heartbeat) pass(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, heartbeatInterval)
	defer cancel()
	return r.Agent.UpdateTTLOpts(r.Service.Check.CheckID, "", api.HealthPassing, new(api.QueryOptions).WithContext(ctx))
}

func (r *Heartbeat) deregister(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, heartbeatInterval)
	defer cancel()
	return r.Agent.ServiceDeregisterOpts(r.Service.ID, new(api.QueryOptions).WithContext(ctx))
}

// Service returns the registration of a process, with its TTL check.
func Service(role spec.Role, profile spec.Profile, address string) (*api.AgentServiceRegistration, error) {
	if role == spec.RoleGateway {
		return nil, errors.New("gateways have no service")
	}
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return nil, fmt.Errorf("address %s: the port must be from 1 to 65535", address)
	}
	if net.ParseIP(host).IsUnspecified() {
		host = ""
	}
	// This keeps a URL with a password out of Consul.
	if profile.Platform != nil {
		if err := profile.Platform.Check(); err != nil {
			return nil, err
		}
	}
	pairs, err := meta.Of(profile)
	if err != nil {
		return nil, err
	}
	id := serviceID(role, profile.Label, address)
	return &api.AgentServiceRegistration{
		ID: id, Name: meta.ServiceName(role), Address: host, Port: int(port), Meta: pairs,
		Check: &api.AgentServiceCheck{
			CheckID: "service:" + id, Name: "Tappet heartbeat", Status: api.HealthPassing,
			TTL: checkTTL.String(), DeregisterCriticalServiceAfter: deregisterAfter.String(),
		},
	}, nil
}

var unsafeInPath = regexp.MustCompile(`[^\w.:-]`)

// serviceID differs between two processes with one label, so that neither replaces the other unseen.
func serviceID(role spec.Role, label, address string) string {
	id := meta.ServiceName(role) + "-" + label + "-" + address
	if !unsafeInPath.MatchString(id) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%s-%x", unsafeInPath.ReplaceAllString(id, "_"), sum[:4])
}
