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
		var err error
		switch name, fields := secret.Key.Text, secret.Value.Fields; {
		case secret.Value.Kind != source.Mapping:
			path, ok := d.Text(secret)
			put(&fn.Secrets, name, path)
			if ok {
				err = spec.CheckSecret(name, path)
			}
		case len(fields) == 1 && fields[0].Key.Text == "stored":
			put(&fn.StoredSecrets, name, d.CheckedText(fields[0], spec.CheckSecretName))
			err = spec.CheckSecretName(name)
		case len(fields) > 0:
			for _, other := range fields {
				if other.Key.Text != "stored" {
					d.Unknown(other, []string{"stored"})
				}
			}
		default:
			d.Errorf(secret.Value.Pos, "for example: "+example, "a secret is a path or {stored: NAME}, never written here")
		}
		if err != nil {
			d.Errorf(secret.Key.Pos, "", "%v", err)
		}
	}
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
