package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/consul/api"

	"tappet/internal/cli/remote"
)

func checkConsul(ctx context.Context, address string) finding {
	config := api.DefaultConfig()
	config.Address = address
	client, err := api.NewClient(config)
	if err != nil {
		return finding{"consul", failed, err.Error(), "correct the address, or the files that the CONSUL_* variables name"}
	}
	query := new(api.QueryOptions).WithContext(ctx)
	leader, err := client.Status().LeaderWithQueryOptions(query)
	switch {
	case err != nil:
		return finding{"consul", failed, err.Error(), "start the agent, or correct --consul; for HTTPS, set CONSUL_CACERT"}
	case leader == "":
		return finding{
			"consul", failed, "the agent answers, but its datacenter has no leader", "bring back a majority of Consul's servers",
		}
	}
	// Consul names its leader without checking the token, so it takes a second request to show that a token is
	// unknown.
	if _, _, err := client.Catalog().Services(query); err != nil {
		return finding{"consul", failed, err.Error(), "put a valid token in CONSUL_HTTP_TOKEN or CONSUL_HTTP_TOKEN_FILE"}
	}
	return finding{"consul", fine, fmt.Sprintf("%s answers, and its leader is %s", address, leader), ""}
}

func checkAdmin(ctx context.Context, flags *remote.Flags) finding {
	client, err := flags.Client()
	if err != nil {
		return finding{"admin API", failed, err.Error(), "correct --token-file or --ca"}
	}
	status, err := client.Status(ctx)
	switch {
	case err != nil:
		return finding{
			"admin API",
			failed,
			err.Error(),
			"start the control plane, or correct --admin; beyond loopback it needs --token-file and --ca",
		}
	case !status.Ready:
		return finding{
			"admin API", failed, "the control plane has rolled nothing out yet", "see in its log whether it can reach Consul",
		}
	case status.Stale:
		return finding{"admin API", limited, "the control plane serves its last good topology", "restore its link to Consul"}
	case len(status.Problems) > 0:
		return finding{"admin API", limited, strings.Join(status.Problems, "; "), `see "tappet status"`}
	}
	return finding{"admin API", fine, fmt.Sprintf("version %d is served", status.Version), ""}
}
