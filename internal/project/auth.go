package project

import (
	"fmt"
	"os"
	"strings"
	"time"

	"tappet/internal/source"
	"tappet/internal/spec"
)

// key is an API key that is being read.
type key struct {
	secrets, digests, tags []string
	// unread counts the files and variables that this machine lacks.
	unread int
}

var keyOptions = options[key]{
	custom(
		"digest",
		shape{"text", source.StringSchema},
		readKeyDigest,
		"What `tappet key create` or `tappet key digest` prints.",
	),
	custom("file", aPath, readKeyFile, "A file that holds the key."),
	custom("env", shape{"a name", source.StringSchema}, readKeyVariable, "A variable that holds the key."),
	custom("tags", someNames, readKeyTags, "The tags that its holder may use.").byDefault("all"),
}

func readKeyDigest(d *decoder, k *key, field source.Field) {
	text, _ := d.Text(field)
	k.digests = append(k.digests, text)
}

// noteUnread is for a key that the commands which work on files can do without.
func (d *decoder) noteUnread(k *key, field source.Field, format string, args ...any) {
	k.unread++
	d.unreadKeys.Errorf(field.Value.Pos, `give its "digest" instead, which is no secret`, format, args...)
}

func readKeyFile(d *decoder, k *key, field source.Field) {
	if path := pathFrom(d.dir, field.Value.Text); spec.CheckPath(field.Value.Text) == nil && !exists(path) {
		d.files = append(d.files, path)
		d.noteUnread(k, field, "the key's file %s does not exist", path)
		return
	}
	k.secrets = append(k.secrets, d.fileText(field, func(string) error { return nil }))
}

func readKeyVariable(d *decoder, k *key, field source.Field) {
	name, ok := d.Text(field)
	if ok && os.Getenv(name) == "" {
		d.noteUnread(k, field, "the variable %s is not set", name)
		return
	}
	d.Report.Add(invisibleInVariable(name))
	k.secrets = append(k.secrets, strings.TrimSpace(os.Getenv(name)))
}

func readKeyTags(d *decoder, k *key, field source.Field) {
	items := field.Each()
	if len(items) == 0 {
		d.Refuse(field, "leave it out to allow every tag", "at least one tag")
	}
	for _, item := range items {
		k.tags = append(k.tags, d.gatewayTag(item))
	}
}

func readKeys(d *decoder, c *config, field source.Field) {
	const example = "keys: {billing: {file: billing.key, tags: [vault]}}"
	entries, ok := d.Mapping(field, example)
	if ok && len(entries) == 0 {
		d.Errorf(field.Key.Pos, "remove it to let anybody call", `"keys" is empty`)
	}
	for _, entry := range entries {
		name := d.Name(entry.Key, "key", source.CheckName)
		if entry.Value.Kind != source.Mapping {
			d.Errorf(entry.Value.Pos, "for example: "+example, "a key is given by its digest, file or env, never written here")
			continue
		}
		keyOptions.readChecked(d, entry, example, func(k *key) error {
			stored, err := k.stored(name)
			stored.Tags = k.tags
			c.Settings.Gateway.Keys = append(c.Settings.Gateway.Keys, stored)
			return err
		})
	}
}

func (k *key) stored(name string) (spec.Key, error) {
	switch {
	case len(k.secrets)+len(k.digests)+k.unread != 1:
		return spec.Key{}, fmt.Errorf("the key %q needs one of digest, file and env", name)
	case k.unread > 0:
		return spec.UnreadKey(name), nil
	case len(k.digests) > 0:
		return spec.ParseKey(name, k.digests[0])
	}
	return spec.NewKey(name, k.secrets[0])
}

var jwtOptions = options[spec.JWT]{
	plain("issuer", source.String("text", nil), func(j *spec.JWT) *string { return &j.Issuer },
		"Who must have issued them.").required(),
	custom("jwks", shape{"a URL or a path", source.StringSchema}, readJWKS,
		"The issuer's public keys.").required(),
	plain("refresh", source.Duration(spec.JWKSRefreshRange), func(j *spec.JWT) *time.Duration { return &j.Refresh },
		"How often the keys are fetched from a URL.").byDefault("`30s`"),
	plain("audiences", source.ListOf("a list", source.AnyText("text", nil)),
		func(j *spec.JWT) *[]string { return &j.Audiences },
		"Who they must be for.").byDefault("any"),
	custom("tags_claim", aName, readTagsClaim, "The claim that lists the tags that a token's holder may use."),
}

func readJWKS(d *decoder, j *spec.JWT, field source.Field) {
	if strings.Contains(field.Value.Text, "://") {
		j.JWKSURL = d.CheckedText(field, spec.CheckWebAddress)
		d.warnOfBypassedProxy(field.Value.Pos, j.JWKSURL, "give jwks as a file")
	} else {
		j.JWKS = d.fileText(field, spec.CheckJWKS)
	}
}

func readTagsClaim(d *decoder, j *spec.JWT, field source.Field) {
	j.TagsClaim = d.Name(field.Value, "claim", source.CheckName)
}

func readJWT(d *decoder, c *config, field source.Field) {
	const example = `jwt: {issuer: "https://id.example.com", jwks: keys.json}`
	c.Settings.Gateway.JWT = new(jwtOptions.readChecked(d, field, example, (*spec.JWT).Check))
}
