package compat

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
)

// everythingStored returns the history, each release and the marks, as the API gives them.
func everythingStored(t *testing.T, control *testbed.ControlRole) map[string]any {
	get := func(path string) (value any) {
		response, err := http.Get("http://" + control.AdminAddress + path)
		testbed.Must(t, err)
		defer response.Body.Close()
		testbed.Must(t, json.NewDecoder(response.Body).Decode(&value))
		if response.StatusCode != http.StatusOK {
			t.Fatalf("%s: %v", path, value)
		}
		return value
	}
	history := get("/v1/releases").([]any)
	all := map[string]any{"history": history, "marks": get("/v1/status").(map[string]any)["marks"]}
	for version := range len(history) {
		path := fmt.Sprint("/v1/releases/", version+1)
		all[path] = get(path)
	}
	return all
}

// storeWithTheRelease has the last release store a history that uses most keys, a drain,
// and a controller that has gone.
func storeWithTheRelease(t *testing.T, cluster *testbed.Cluster, control *testbed.ControlRole, url string) {
	released := testbed.Released(t)
	controller := cluster.Controller("ctl-gone", "y")
	control.AwaitHealthy("ctl-gone")
	testbed.Await(t, "the controller's zone to be stored", func() bool {
		return control.Status().Marks.ControllerZones["ctl-gone"] == "y"
	})
	controller.Terminate()
	tree := t.TempDir()
	unpack := exec.Command("sh", "-c", `git archive "$0" examples | tar -x -C "$1"`, testbed.ReleasedCommit, tree)
	unpack.Dir = testbed.Root()
	testbed.Run(t, unpack).Must(t)
	for _, example := range []string{"factory", "cost", "federation", "containers", "mqtt"} {
		dir := filepath.Join(tree, "examples", example)
		cli(t, released, control, "apply", dir, "-m", example, "--force", "its workers are elsewhere").Must(t)
	}
	cluster.Controller("ctl-x", "x")
	cluster.Worker(spec.Profile{Label: "x", Zone: "x"})
	cluster.Worker(spec.Profile{Label: "y", Zone: "y"})
	control.AwaitHealthy("x", "y", "ctl-x")
	cli(t, released, control, "apply", project(url, "y").Dir(t), "--force", "other invariants").Must(t)
	cli(t, released, control, "drain", "--worker", "y").Must(t)
	testbed.Await(t, "both controllers to be stored", func() bool {
		return len(control.Status().Marks.ControllerZones) == 2
	})
}

func TestStateOfTheLastReleaseOpensWhole(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"on disk", "in Consul"} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			released, current, url := testbed.Released(t), testbed.Tappet(t), newWitness(t)
			cluster := testbed.NewCluster(t)
			cluster.Program = released
			var agent *consultest.Agent
			if where == "in Consul" {
				agent = consultest.Start(t)
				cluster.Args = []string{"--consul", agent.Address}
			}
			control := cluster.Control("control")
			storeWithTheRelease(t, cluster, control, url)
			mustOpenWhole := func(program string) {
				t.Helper()
				before := everythingStored(t, control)
				replace(control.Role, program)
				if difference := cmp.Diff(before, everythingStored(t, control)); difference != "" {
					t.Fatal(difference)
				}
			}

			mustOpenWhole(current)
			gateway := cluster.Gateway("gateway", "x")
			control.AwaitHealthy("gateway", "x", "ctl-x")
			gateway.MustRunOn("f", "", "x")
			for _, args := range [][]string{{"history"}, {"logs", "f"}, {"rollback", "6"}, {"forget", "ctl-gone"}} {
				cli(t, released, control, args...).Must(t)
			}

			// What this tree stores uses no feature, so the way back is open.
			mustOpenWhole(released)
			for _, args := range [][]string{{"history"}, {"logs", "f"}, {"rollback", "6"}, {"undrain", "--worker", "y"}} {
				cli(t, current, control, args...).Must(t)
			}
			if agent == nil {
				return
			}

			// Without Consul, the release's last good state on disk is all that there is.
			agent.Kill()
			replace(control.Role, current)
			if status := control.Status(); status.Version != 8 || len(status.Workers) != 2 {
				t.Errorf("from the last good state: %+v", status)
			}
		})
	}
}
