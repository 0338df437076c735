package chaos

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/consul/api"

	"tappet/internal/testbed"
)

// backup is the state of the control plane that may be ended, and of Consul's KV, under the first script.
type backup struct {
	dir string
	kv  api.KVPairs
}

func mortalPlane() string { return controlPlanes.mortal().labels[0] }

func (s *system) backUp() {
	s.backup.dir = s.t.TempDir()
	role := s.roles[mortalPlane()]
	role.Terminate()
	testbed.Must(s.t, os.CopyFS(s.backup.dir, os.DirFS(role.StateDir)))
	testbed.Must(s.t, os.RemoveAll(filepath.Join(s.backup.dir, filepath.Base(role.Certs))))
	s.restart(role.Label)
	var err error
	s.backup.kv, _, err = s.consul.Client.KV().List("tappet/", nil)
	testbed.Must(s.t, err)
}

// wipe leaves the control plane only its certificate.
func (s *system) wipe() {
	role := s.roles[mortalPlane()]
	entries, err := os.ReadDir(role.StateDir)
	testbed.Must(s.t, err)
	for _, entry := range entries {
		if path := filepath.Join(role.StateDir, entry.Name()); path != role.Certs {
			testbed.Must(s.t, os.RemoveAll(path))
		}
	}
}

func (s *system) restore() {
	s.wipe()
	testbed.Must(s.t, os.CopyFS(s.roles[mortalPlane()].StateDir, os.DirFS(s.backup.dir)))
}

func (s *system) restoreConsul() {
	for _, pair := range s.backup.kv {
		_, err := s.consul.Client.KV().Put(pair, nil)
		testbed.Must(s.t, err)
	}
}

func restartPlane(how string, change func(*system)) kind {
	return func(s *system, random *rand.Rand) fault {
		f := controlPlanes.kill()(s, random)
		f.name = "restart control plane " + how
		kill := f.strike
		f.strike = func(e *entry) func() {
			restart := kill(e)
			change(s)
			return restart
		}
		return f
	}
}

// loseStore leaves the newest release to the members alone: the one control plane that has it is frozen,
// for long enough that they move to the other. An operator ends the disagreement with an apply.
func loseStore(name string, changePlane func(*system), restoresConsul bool) kind {
	return func(s *system, random *rand.Rand) fault {
		script := randomScript(random)
		f := fault{name: name, target: "state", alone: true, hold: 10 * time.Second, back: workers.labels}
		f.strike = func(e *entry) func() {
			thaw := s.freeze(own(s, planes[0].Label))
			s.kill(e, own(s, mortalPlane()))
			changePlane(s)
			s.consul.Restart()
			if restoresConsul {
				s.restoreConsul()
			}
			s.past.replace(s.roles[mortalPlane()])
			return func() {
				if restoresConsul {
					// A control plane that has kept its state takes a restored snapshot for a rollback.
					s.noteOffered(firstScript)
					s.noteVersion(s.version + 1)
				}
				thaw()
				s.await("both control planes to answer", func() bool { return len(s.views.current()) == len(planes) })
				// If they are going to take members back to the old state, this is their time.
				time.Sleep(2 * time.Second)
				s.applyOverAny(renamed(script, s.script[vault].Name))
			}
		}
		return f
	}
}
