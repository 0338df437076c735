package worker

import (
	"crypto/tls"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"tappet/internal/pki/seal"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/internal/util/atomicfile"
)

// access keeps the worker's stored secrets and the revoked members across its restarts, so that a site which is cut
// off has both. It is not safe for concurrent use.
type access struct {
	w   *worker
	key seal.KeyFile
	// secrets are those that the catalog uses, by id.
	secrets map[string]spec.Secret
	revoked spec.Revocations
	// unwritten says that the disk is behind.
	unwritten bool
}

func (a *access) secretsPath() string { return filepath.Join(a.w.StateDir, "secrets.age") }

func (a *access) revokedPath() string { return filepath.Join(a.w.StateDir, "revoked.json") }

// openAccess does without what it cannot read, which a control plane then gives again.
func openAccess(w *worker, keyPath string) *access {
	a := &access{w: w, key: seal.KeyFile{Path: keyPath}, secrets: map[string]spec.Secret{}}
	if keyPath == "" {
		a.key = seal.KeyFile{Path: filepath.Join(w.StateDir, "secrets.key"), MayCreate: true}
	}
	for path, read := range map[string]func([]byte) error{a.secretsPath(): a.readSecrets, a.revokedPath(): a.readRevoked} {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = read(data)
		}
		if err != nil {
			w.Log.Warn("starting without a file that cannot be read", "file", path, "error", err)
		}
	}
	return a
}

func (a *access) readSecrets(sealed []byte) error {
	keys, err := a.key.Load()
	if err != nil {
		return err
	}
	document, err := keys.Open(sealed)
	if err != nil {
		return err
	}
	var secrets []spec.Secret
	if err := store.Decode(document, &secrets); err != nil {
		return err
	}
	a.addSecrets(secrets)
	return nil
}

func (a *access) readRevoked(document []byte) error {
	var revoked spec.Revocations
	if err := store.Decode(document, &revoked); err != nil {
		return err
	}
	a.addRevoked(revoked)
	return nil
}

func (a *access) addSecrets(secrets []spec.Secret) (changed bool) {
	a.w.invoker.SetSecrets(secrets)
	for _, s := range secrets {
		if held, has := a.secrets[s.ID]; !has || s.Version > held.Version {
			a.secrets[s.ID] = s
			changed = true
		}
	}
	return changed
}

func (a *access) addRevoked(revoked spec.Revocations) (changed bool) {
	if len(revoked) == 0 || a.w.Credentials == nil {
		return false
	}
	both := a.revoked.Union(revoked)
	if reflect.DeepEqual(both, a.revoked) {
		return false
	}
	a.revoked = both
	a.w.Credentials.SetRevoked(both)
	a.w.server.Disconnect(func(state tls.ConnectionState) bool {
		return a.w.Credentials.CheckRevoked(state.PeerCertificates) != nil
	})
	return true
}

// take puts what a control plane has sent into effect, and on disk. The catalog is nil if it has not changed.
func (a *access) take(secrets []spec.Secret, revoked spec.Revocations, catalog *spec.Catalog) {
	changed := a.addSecrets(secrets)
	changed = a.addRevoked(revoked) || changed
	if catalog != nil && len(a.secrets) > 0 {
		used, had := catalog.SecretIDs(), len(a.secrets)
		maps.DeleteFunc(a.secrets, func(id string, _ spec.Secret) bool { return !slices.Contains(used, id) })
		changed = changed || len(a.secrets) < had
	}
	if !changed && !a.unwritten {
		return
	}
	err := errors.Join(a.writeSecrets(), a.writeRevoked())
	if err != nil && !a.unwritten {
		a.w.Log.Error("cannot keep secrets and revocations on disk, so a restart will need a control plane", "error", err)
	}
	a.unwritten = err != nil
}

func (a *access) writeSecrets() error {
	if len(a.secrets) == 0 {
		return os.RemoveAll(a.secretsPath())
	}
	keys, err := a.key.LoadOrCreate()
	if err != nil {
		return err
	}
	document, err := store.Encode(slices.Collect(maps.Values(a.secrets)))
	if err != nil {
		return err
	}
	sealed, err := keys.Seal(document)
	if err != nil {
		return err
	}
	return atomicfile.Write(a.secretsPath(), sealed, 0o600)
}

func (a *access) writeRevoked() error {
	if len(a.revoked) == 0 {
		return nil
	}
	document, err := store.Encode(a.revoked)
	if err != nil {
		return err
	}
	return atomicfile.Write(a.revokedPath(), document, 0o600)
}
