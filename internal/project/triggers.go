package project

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"tappet/internal/scheduling/calendar"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
)

func readAsync(d *decoder, fn *function, field source.Field) {
	fn.Async = new(spec.AsyncKeys.Defaults())
	fields, _ := d.Mapping(field, "async: {max_age: 6h, on_success: archive}")
	spec.AsyncKeys.Read(&d.Decoder, fn.Async, fields)
	for _, key := range fields {
		if key.Key.Text == "on_success" && fn.Async.OnSuccess != "" ||
			key.Key.Text == "on_failure" && fn.Async.OnFailure != "" {
			d.routed = append(d.routed, key.Value)
		}
	}
}

func checkTimezone(name string) error {
	_, err := calendar.LoadZone(name)
	return err
}

func checkSchedule(text string) error {
	_, err := calendar.Parse(text, "")
	return err
}

var triggerOptions = options[spec.Trigger]{
	custom("function", aName, readTriggerFunction, "The function to call.").required(),
	custom("tag", aName, readTriggerTag, "The calls' tag, unless the function is pinned.").byDefault("`default`"),
	custom("zone", aName, readTriggerZone, "The zone of the gateways that run it.").byDefault("none"),
	plain("schedule", source.String("text", checkSchedule), func(t *spec.Trigger) *string { return &t.Schedule },
		"Five fields of cron, a word such as `@daily`, or `@every DURATION`."),
	plain("timezone", source.String("text", checkTimezone), func(t *spec.Trigger) *string { return &t.Timezone },
		"The schedule's, such as `Europe/Rome`.").byDefault("`UTC`"),
	plain("overlap", source.OneOf(spec.OverlapSkip, spec.OverlapQueue, spec.OverlapAllow),
		func(t *spec.Trigger) *spec.Overlap { return &t.Overlap },
		"What a schedule does while its last call has not ended.").byDefault("`skip`"),
	custom("mqtt", aMapping(mqttOptions.schema()), readMQTT, "An MQTT broker and a topic."),
	custom("nats", aMapping(natsOptions.schema()), readNATS, "A NATS server and a subject."),
	plain("ordered", source.Boolean(), func(t *spec.Trigger) *bool { return &t.Ordered },
		"Whether the calls of one topic or subject run one after another."),
}

var aStoredSecret = shape{"`{stored: NAME}`", spec.StoredSecretSchema}

var brokerOptions = options[spec.Broker]{
	plain("username", source.AnyText("text", nil), func(b *spec.Broker) *string { return &b.Username },
		"The user to log in as."),
	custom("password", aStoredSecret, func(d *decoder, b *spec.Broker, f source.Field) { b.Password = d.storedSecret(f) },
		"The [stored secret](secrets.md) with its password. For NATS with no `username`, that is a token."),
	custom("ca", aPath, func(d *decoder, b *spec.Broker, f source.Field) {
		b.CA = d.fileText(f, func(string) error { return nil })
	}, "A PEM file to trust in place of the system's certificates."),
	custom("certificate", aStoredSecret,
		func(d *decoder, b *spec.Broker, f source.Field) { b.Certificate = d.storedSecret(f) },
		"The stored secret with a client's certificate and its key, in PEM."),
}

func brokerURL(b *spec.Broker) *string    { return &b.URL }
func brokerFilter(b *spec.Broker) *string { return &b.Filter }

var mqttOptions = slices.Concat(options[spec.Broker]{
	plain(
		"url",
		source.String("a URL", spec.CheckMQTTURL),
		brokerURL,
		"`mqtt://HOST`, or `mqtts://HOST` for TLS.",
	).required(),
	plain("topic", source.AnyText("text", spec.CheckTopic), brokerFilter, "The topic, with any `+` or `#`.").required(),
}, brokerOptions)

var natsOptions = slices.Concat(options[spec.Broker]{
	plain(
		"url",
		source.String("a URL", spec.CheckNATSURL),
		brokerURL,
		"`nats://HOST`, or `tls://HOST` for TLS.",
	).required(),
	plain(
		"subject",
		source.AnyText("text", spec.CheckSubject),
		brokerFilter,
		"The subject, with any `*` or `>`.",
	).required(),
	plain("stream", source.AnyText("a name", spec.CheckStream), func(b *spec.Broker) *string { return &b.Stream },
		"The JetStream stream to read the subject from, through a durable consumer."),
}, brokerOptions)

func readMQTT(d *decoder, t *spec.Trigger, field source.Field) {
	const example = `mqtt: {url: "mqtt://broker:1883", topic: "sensors/#"}`
	t.MQTT = new(mqttOptions.readChecked(d, field, example, checkBroker("topic", "mqtts")))
}

func readNATS(d *decoder, t *spec.Trigger, field source.Field) {
	const example = `nats: {url: "nats://bus:4222", subject: "orders.>"}`
	t.NATS = new(natsOptions.readChecked(d, field, example, checkBroker("subject", "tls")))
}

func checkBroker(filterKey, secureScheme string) func(*spec.Broker) error {
	return func(b *spec.Broker) error {
		if b.URL == "" || b.Filter == "" {
			return errors.New("it needs a url and a " + filterKey)
		}
		return b.CheckRest(secureScheme)
	}
}

func readTriggerFunction(d *decoder, t *spec.Trigger, field source.Field) {
	if t.Function = d.Name(field.Value, "function", spec.CheckFunctionName); t.Function != "" {
		d.routed = append(d.routed, field.Value)
	}
}

func readTriggerTag(d *decoder, t *spec.Trigger, field source.Field) { t.Tag = d.gatewayTag(field) }

func readTriggerZone(d *decoder, t *spec.Trigger, field source.Field) {
	if t.Zone = d.Name(field.Value, "zone", source.CheckLabel); t.Zone != "" {
		d.triggerZones = append(d.triggerZones, field.Value)
	}
}

func readTriggers(d *decoder, c *config, field source.Field) {
	const example = `triggers: {nightly: {function: report, schedule: "0 2 * * *"}}`
	entries, _ := d.Mapping(field, example)
	if len(entries) > spec.MaxTriggers {
		d.Errorf(field.Key.Pos, "", "there may be at most %d triggers", spec.MaxTriggers)
		return
	}
	defer func() { d.Subject = "" }()
	for _, entry := range entries {
		name := entry.Key.Text
		if err := spec.CheckTriggerName(name); err != nil {
			d.Errorf(entry.Key.Pos, "", "%v", err)
		}
		d.Subject = fmt.Sprintf("trigger %.*q: ", source.MaxName, name)
		t := triggerOptions.readChecked(d, entry, example, (*spec.Trigger).Check)
		t.Project = d.team
		if c.Triggers == nil {
			c.Triggers, c.triggerPos = map[string]spec.Trigger{}, map[string]source.Pos{}
		}
		c.Triggers[name] = t
		c.triggerPos[name] = entry.Key.Pos
	}
}

// checkTriggers needs the rest of the project, its invariants included, to be sound.
func (d *decoder) checkTriggers(c *config) {
	if name, err := spec.CheckFollowUps(d.withOthers(c.Functions)); err != nil {
		d.Errorf(c.FunctionPos[name], "", "function %q: %v", name, err)
		return
	}
	// A file that lists no zone says nothing of where gateways are.
	if zones := topologies.Zones(c.Site()); len(zones) > 0 {
		for _, zone := range d.triggerZones {
			if !slices.Contains(zones, zone.Text) {
				d.Errorf(zone.Pos, source.SuggestOrList(zone.Text, zones), "no worker or controller is in the zone %s", zone)
			}
		}
	}
	content := c.Content()
	content.Functions = d.withOthers(content.Functions)
	for _, name := range slices.Sorted(maps.Keys(c.Triggers)) {
		if err := c.Triggers[name].CheckIn(content); err != nil {
			d.Errorf(c.triggerPos[name], "", "trigger %q: %v", name, err)
		}
	}
}
