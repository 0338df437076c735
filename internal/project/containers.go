package project

import (
	"strings"

	"tappet/internal/source"
	"tappet/internal/spec"
)

func (d *decoder) checkedText(field source.Field, check func(string) error) string {
	text, ok := d.text(field)
	if err := check(text); ok && err != nil {
		d.errorf(field.Value.Pos, "", "%v", err)
	}
	return text
}

func readArgs(d *decoder, fn *function, field source.Field) {
	if field.Value.Kind != source.List &&
		(field.Value.Kind != source.Scalar || strings.ContainsAny(field.Value.Text, " \t\n")) {
		d.refuse(field, "no shell splits the words: write them as in [--target, hello]", "a list of arguments")
		return
	}
	for _, item := range each(field) {
		fn.Args = append(fn.Args, d.checkedText(item, func(arg string) error { return spec.CheckArgs([]string{arg}) }))
	}
}

func readSecrets(d *decoder, fn *function, field source.Field) {
	secrets, _ := d.mapping(field, "secrets: {api-key: /etc/tappet/api-key}")
	for _, secret := range secrets {
		path, ok := d.text(secret)
		if err := spec.CheckSecret(secret.Key.Text, path); ok && err != nil {
			d.errorf(secret.Key.Pos, "", "%v", err)
		}
		if fn.Secrets == nil {
			fn.Secrets = map[string]string{}
		}
		fn.Secrets[secret.Key.Text] = path
	}
}

func (d *decoder) reportConflicts(f spec.Function, fields []source.Field) {
	for _, conflict := range f.Conflicts() {
		for _, field := range fields {
			if field.Key.Text == conflict.Key {
				d.errorf(field.Key.Pos, "", "%s", conflict.Message)
			}
		}
	}
}
