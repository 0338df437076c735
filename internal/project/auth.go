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
	secrets, tags []string
}

var keyOptions = options[key]{
	custom("file", aPath, readKeyFile, "A file that holds the key."),
	custom("env", shape{"a name", source.StringSchema}, readKeyVariable, "A variable that holds the key."),
	custom("tags", someNames, readKeyTags, "The tags that its holder may use.").byDefault("all"),
}

func readKeyFile(d *decoder, k *key, field source.Field) {
	k.secrets = append(k.secrets, d.fileText(field, func(string) error { return nil }))
}

func readKeyVariable(d *decoder, k *key, field source.Field) {
	name := d.CheckedText(field, func(name string) error {
		if os.Getenv(name) == "" {
			return fmt.Errorf("the variable %s is not set", name)
		}
		return nil
	})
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
			d.Errorf(entry.Value.Pos, "for example: "+example, "a key is given by its file or env, never written here")
			continue
		}
		keyOptions.readChecked(d, entry, example, func(k *key) error {
			if len(k.secrets) != 1 {
				return fmt.Errorf("the key %q needs either a file or an env", name)
			}
			stored, err := spec.NewKey(name, k.secrets[0])
			stored.Tags = k.tags
			c.Settings.Gateway.Keys = append(c.Settings.Gateway.Keys, stored)
			return err
		})
	}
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
