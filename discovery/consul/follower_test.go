package consul

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/internal/store/storetest"
	"tappet/internal/testbed/consultest"
)

// behindEmptyFollower returns a client whose stale reads, once lagging is set, find a server that knows nothing yet.
func behindEmptyFollower(t *testing.T, agent *consultest.Agent, lagging *atomic.Bool) *Client {
	leader := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: agent.Address})
	leader.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	follower := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !lagging.Load() || !r.URL.Query().Has("stale") {
			leader.ServeHTTP(w, r)
			return
		}
		w.Header().Set("X-Consul-Index", "1")
		w.Header().Set("X-Consul-LastContact", "0")
		if strings.HasPrefix(r.URL.Path, "/v1/kv/") {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write([]byte("[]"))
	}))
	t.Cleanup(follower.Close)
	client, err := New(Options{Address: follower.URL, Log: slog.New(slog.NewTextHandler(t.Output(), nil))})
	must(t, err)
	return client
}

func TestLaggingFollowerIsNotBelieved(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	writer := storeOf(t, agent, store.State{})
	storetest.MustCommit(t, writer, "a")
	add(t, agent, spec.RoleWorker, "a", 1)
	await(t, "passing", healthInConsul(agent, spec.RoleWorker))
	var lagging atomic.Bool
	client := behindEmptyFollower(t, agent, &lagging)
	members, states := watchTopology(t, client, discovery.Topology{}), watchStore(t, client.Store(store.State{}))
	members.await("a:1")
	states.await("1 a []")

	// The first change ends the queries that were already waiting. Only the leader knows of the second.
	lagging.Store(true)
	add(t, agent, spec.RoleWorker, "b", 2)
	storetest.MustCommit(t, writer, "b")
	members.await("a:1 b:2")
	states.await("2 b []")
	add(t, agent, spec.RoleWorker, "c", 3)
	storetest.MustCommit(t, writer, "c")
	members.await("a:1 b:2 c:3")
	states.await("3 c []")
	members.wantAlways("a:1")
	if history, err := writer.History(t.Context()); err != nil || len(history) != 3 {
		t.Errorf("the history is %v, %v", history, err)
	}
}
