package consul

import (
	"context"
	"crypto/rand"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/internal/testbed/consultest"
)

// platformWith lists functions whose names do not compress. Each has so many parts of 26 characters.
func platformWith(functions, parts int) *spec.Platform {
	platform := &spec.Platform{Kind: spec.OpenWhisk, URL: "https://wsk.test", Credentials: spec.Credentials{Env: "AUTH"}}
	for range functions {
		name := rand.Text()
		for range parts - 1 {
			name += "/" + rand.Text()
		}
		platform.Functions = append(platform.Functions, name)
	}
	return platform
}

func TestProfileTravelsThroughConsul(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	client := clientOf(t, agent, Options{})
	profile := spec.Profile{
		Label:        "é //../w?",
		Zone:         "plant",
		Sets:         []string{"edge", "gpu"},
		Weight:       3,
		Distribution: "isolated",
		Slots:        8,
		Memory:       1 << 33,
		CPU:          1.5,
		Platform:     platformWith(500, 1),
	}
	for i := range 100 {
		profile.Sets = append(profile.Sets, fmt.Sprint("set-", i))
	}
	stop := background(t, func(ctx context.Context) { client.Register(ctx, spec.RoleWorker, profile, "0.0.0.0:7000") })
	got := watchTopology(t, client, discovery.Topology{}).await(profile.Label + ":7000")
	diff := cmp.Diff([]discovery.Member{{Profile: profile, Address: "127.0.0.1:7000", Healthy: true}}, got.Workers)
	if diff != "" {
		t.Error(diff)
	}
	stop()
	await(t, "", healthInConsul(agent, spec.RoleWorker))
}

func TestAWorkerWhosePlatformIsTooLargeStillRegisters(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	var log logbook
	client := clientOf(t, agent, Options{Log: log.logger()})
	profile := spec.Profile{Label: "w", Platform: platformWith(500, 5)}
	background(t, func(ctx context.Context) { client.Register(ctx, spec.RoleWorker, profile, "127.0.0.1:1") })
	got := watchTopology(t, client, discovery.Topology{}).await("w:1")
	if diff := cmp.Diff(platformWith(0, 0), got.Workers[0].Platform); diff != "" {
		t.Error(diff)
	}
	log.awaitText(t, "too large for Consul's Meta")
}

func TestRegisterOutlastsConsul(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	agent.Kill()
	var log logbook
	keepRegistered(t, clientOf(t, agent, Options{Log: log.logger()}), spec.RoleController, "c", 1)
	log.awaitText(t, "cannot use Consul")
	for range 2 {
		agent.Restart()
		await(t, "passing", healthInConsul(agent, spec.RoleController))
	}
}

func TestRegisteringAgainKeepsMaintenance(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	keepRegistered(t, clientOf(t, agent, Options{}), spec.RoleWorker, "w", 1)
	await(t, "passing", healthInConsul(agent, spec.RoleWorker))
	const id = "tappet-worker-w-127.0.0.1:1"
	must(t, agent.Client.Agent().EnableServiceMaintenance(id, ""))
	must(t, agent.Client.Agent().CheckDeregister("service:"+id))
	await(t, "passing", func() string {
		if checks, _ := agent.Client.Agent().Checks(); checks["service:"+id] != nil {
			return checks["service:"+id].Status
		}
		return "no check"
	})
	await(t, "maintenance", healthInConsul(agent, spec.RoleWorker))
}
