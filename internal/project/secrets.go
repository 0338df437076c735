package project

import (
	"os"
	"path/filepath"

	"tappet/internal/source"
	"tappet/internal/spec"
)

func readSecrets(d *decoder, fn *function, field source.Field) {
	const example = "secrets: {db: {stored: db-password}, api-key: /etc/tappet/api-key}"
	secrets, _ := d.Mapping(field, example)
	put := func(into *map[string]string, name, value string) {
		if *into == nil {
			*into = map[string]string{}
		}
		(*into)[name] = value
	}
	for _, secret := range secrets {
		name := secret.Key.Text
		err := spec.CheckSecretName(name)
		if secret.Value.Kind == source.Mapping {
			put(&fn.StoredSecrets, name, d.storedSecret(secret))
		} else if path, ok := d.Text(secret); ok {
			put(&fn.Secrets, name, path)
			err = spec.CheckSecret(name, path)
		}
		if err != nil {
			d.Errorf(secret.Key.Pos, "", "%v", err)
		}
	}
}

// storedSecret reads {stored: NAME}. It does not repeat anything else, which may be the secret itself.
func (d *decoder) storedSecret(field source.Field) (name string) {
	if len(field.Value.Fields) == 0 {
		d.Errorf(
			field.Value.Pos,
			`store it with "tappet secret set NAME"`,
			"a secret is given as {stored: NAME}, never written here",
		)
	}
	for _, key := range field.Value.Fields {
		if key.Key.Text == "stored" {
			name = d.CheckedText(key, spec.CheckSecretName)
		} else {
			d.Unknown(key, []string{"stored"})
		}
	}
	return name
}

// invisibleInSecrets looks into the secrets that workers will read, as far as this machine has them.
func (p *Project) invisibleInSecrets(dir string) (found source.Diagnostics) {
	for _, w := range p.Workers {
		found = append(found, invisibleInCredentials(w.Platform, dir)...)
	}
	paths := map[string]bool{}
	for _, f := range p.Functions {
		for _, path := range f.Secrets {
			paths[pathFrom(dir, path)] = true
		}
	}
	for path := range paths {
		found = append(found, source.FirstInvisibleAt(path)...)
	}
	return found
}

func invisibleInCredentials(platform *spec.Platform, dir string) source.Diagnostics {
	switch {
	case platform == nil:
		return nil
	case platform.Credentials.File != "":
		return source.FirstInvisibleAt(pathFrom(dir, platform.Credentials.File))
	}
	return invisibleInVariable(platform.Credentials.Env)
}

func invisibleInVariable(name string) source.Diagnostics {
	return source.FirstInvisible(source.File{Name: "$" + name, Text: os.Getenv(name)})
}

// pathFrom resolves a path that may be relative to dir.
func pathFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
