package consul

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"time"

	"github.com/hashicorp/consul/api"

	"tappet/internal/spec"
)

const (
	// beatEvery also bounds each call to the agent, which blocks for much longer when there is no leader.
	beatEvery = 2 * time.Second
	checkTTL  = 3 * beatEvery
	// forgetAfter clears away the registration of a process that was killed and never came back.
	forgetAfter = time.Hour
)

// Register keeps a worker, controller or control plane registered with the agent until ctx ends, and then removes it.
// An address without a host, or with an unspecified one, stands for the address of the agent's node.
func (c *Client) Register(ctx context.Context, role spec.Role, profile spec.Profile, address string) {
	service, err := registrationOf(role, profile, address)
	if err != nil {
		c.log.Error("cannot register in Consul", "error", err)
		<-ctx.Done()
		return
	}
	r := registrar{agent: c.api.Agent(), service: service}
	trouble := outage{log: c.log.With("registering", service.ID)}
	ticker := time.NewTicker(beatEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		err := r.renew(ctx)
		if ctx.Err() == nil {
			trouble.note(err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	if err := r.deregister(context.WithoutCancel(ctx)); err != nil && r.registered {
		c.log.Warn("cannot deregister from Consul; the check will expire instead", "service", service.ID, "error", err)
	}
}

type registrar struct {
	agent      *api.Agent
	service    *api.AgentServiceRegistration
	registered bool
}

// renew registers after any failed beat, since versions of Consul differ in how they say that they lost a check.
func (r *registrar) renew(ctx context.Context) error {
	if r.registered && r.beat(ctx) == nil {
		return nil
	}
	call, cancel := context.WithTimeout(ctx, beatEvery)
	defer cancel()
	// ReplaceExistingChecks would end maintenance mode.
	err := r.agent.ServiceRegisterOpts(r.service, api.ServiceRegisterOpts{}.WithContext(call))
	r.registered = err == nil
	if err != nil {
		return err
	}
	// A check that an earlier process left behind keeps its old status until it is told otherwise.
	return r.beat(ctx)
}

func (r *registrar) beat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, beatEvery)
	defer cancel()
	return r.agent.UpdateTTLOpts(r.service.Check.CheckID, "", api.HealthPassing, new(api.QueryOptions).WithContext(ctx))
}

func (r *registrar) deregister(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, beatEvery)
	defer cancel()
	return r.agent.ServiceDeregisterOpts(r.service.ID, new(api.QueryOptions).WithContext(ctx))
}

func registrationOf(role spec.Role, profile spec.Profile, address string) (*api.AgentServiceRegistration, error) {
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
	id := serviceID(role, profile.Label, address)
	return &api.AgentServiceRegistration{
		ID: id, Name: serviceOf(role), Address: host, Port: int(port), Meta: metaOf(profile),
		Check: &api.AgentServiceCheck{
			CheckID: "service:" + id, Name: "Tappet heartbeat", Status: api.HealthPassing,
			TTL: checkTTL.String(), DeregisterCriticalServiceAfter: forgetAfter.String(),
		},
	}, nil
}

var unsafeInPath = regexp.MustCompile(`[^\w.:-]`)

// serviceID differs between two processes with one label, so that neither replaces the other unseen.
func serviceID(role spec.Role, label, address string) string {
	id := serviceOf(role) + "-" + label + "-" + address
	if !unsafeInPath.MatchString(id) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%s-%x", unsafeInPath.ReplaceAllString(id, "_"), sum[:4])
}
