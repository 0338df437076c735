package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"tappet/internal/source"
)

// Secret is a stored secret on its way to a worker that may run a function which uses it.
type Secret struct {
	// ID is what SecretID gives.
	ID string `json:"id"`
	// Version rises with each change, so that a control plane which is behind cannot bring back an old value.
	Version int64  `json:"version"`
	Value   []byte `json:"value"`
}

// String keeps the value out of logs.
func (s Secret) String() string { return s.ID }

// SecretID tells apart the secrets of different projects.
func SecretID(project, name string) string { return project + "/" + name }

// SecretIDs lists the stored secrets that the function uses, in either revision of a rollout.
func (f Function) SecretIDs() (ids []string) {
	for _, stored := range f.StoredSecrets {
		ids = append(ids, SecretID(f.Owner(), stored))
	}
	if f.Rolling != nil {
		ids = append(ids, f.Rolling.Previous.SecretIDs()...)
	}
	return ids
}

// SecretIDs lists those of all the catalog's functions, sorted, each once.
func (c *Catalog) SecretIDs() (ids []string) {
	for _, functions := range []map[string]Function{c.Functions, c.FormerSteps} {
		for _, f := range functions {
			ids = append(ids, f.SecretIDs()...)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// HasSecrets reports whether an instance gets any secret.
func (f Function) HasSecrets() bool { return len(f.Secrets)+len(f.StoredSecrets) > 0 }

// StoredSecretSchema is that of {stored: NAME}.
var StoredSecretSchema = source.Schema{
	"type": "object", "required": []string{"stored"}, "additionalProperties": false,
	"properties": source.Schema{"stored": source.TextSchema},
}

// secretsType has no Read, since the key fills two fields.
var secretsType = source.Type[map[string]string]{
	Doc:    "a mapping",
	Schema: source.AnyOf(source.TextSchema, StoredSecretSchema).ByName().OrBlank(),
	Check:  eachEntry(CheckSecret),
}

// CheckSecretName says why no secret can have this name.
func CheckSecretName(name string) error {
	if CheckFunctionName(name) != nil {
		return fmt.Errorf("%.70q cannot be the name of a secret, which %s", name, plainNameRule)
	}
	return nil
}

// CheckSecret says why a function cannot have a secret with this name and path.
func CheckSecret(name, path string) error {
	if err := CheckSecretName(name); err != nil {
		return err
	}
	if err := CheckPath(path); err != nil {
		return fmt.Errorf("the secret %s: %w", name, err)
	}
	return nil
}

// CheckStoredSecrets says what is wrong with the function's stored secrets.
func (f Function) CheckStoredSecrets() error {
	if len(f.StoredSecrets) > 0 && !f.Starts() {
		return errors.New("secrets is only for a command or an image")
	}
	for name, stored := range f.StoredSecrets {
		if _, isFile := f.Secrets[name]; isFile {
			return fmt.Errorf("the secret %.70q is both a file and stored", name)
		}
		if err := cmp.Or(CheckSecretName(name), CheckSecretName(stored)); err != nil {
			return err
		}
	}
	return nil
}

// MissingSecrets has an error for each stored secret that a project uses, and that is not set.
func (c Content) MissingSecrets(project string, isSet func(name string) bool) (missing []error) {
	users := map[string]string{}
	use := func(stored, kind, name string) {
		if !isSet(stored) {
			user := fmt.Sprintf("%s %q", kind, name)
			users[stored] = min(user, cmp.Or(users[stored], user))
		}
	}
	for name, f := range c.Functions {
		for _, stored := range f.StoredSecrets {
			if f.Owner() == project {
				use(stored, "function", name)
			}
		}
	}
	for name, t := range c.Triggers {
		for _, stored := range t.StoredSecrets() {
			if t.Owner() == project {
				use(stored, "trigger", name)
			}
		}
	}
	for _, stored := range slices.Sorted(maps.Keys(users)) {
		missing = append(missing, fmt.Errorf(`%s: there is no such secret yet: run "tappet secret set %s --project %s"`,
			users[stored], stored, project))
	}
	return missing
}
