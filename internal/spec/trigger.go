package spec

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"tappet/internal/source"
)

// MaxTriggers bounds those of all projects together.
const MaxTriggers = 1000

// Trigger makes asynchronous calls from a schedule or from messages. It has one of Schedule, MQTT and NATS.
type Trigger struct {
	// Project is empty for the main one.
	Project  string `json:"project,omitempty"`
	Function string `json:"function"`
	Tag      string `json:"tag,omitempty"`
	// Zone is that of the gateways which run it.
	Zone     string  `json:"zone,omitempty"`
	Schedule string  `json:"schedule,omitempty"`
	Timezone string  `json:"timezone,omitempty"`
	Overlap  Overlap `json:"overlap,omitempty"`
	MQTT     *Broker `json:"mqtt,omitempty"`
	NATS     *Broker `json:"nats,omitempty"`
	// Ordered runs the calls of one topic or subject one after another.
	Ordered bool `json:"ordered,omitempty"`
}

// Overlap says what a schedule does while its last call has not ended.
type Overlap string

// The empty Overlap is OverlapSkip.
const (
	OverlapSkip  Overlap = "skip"
	OverlapQueue Overlap = "queue"
	OverlapAllow Overlap = "allow"
)

// Broker is where a trigger's messages come from.
type Broker struct {
	URL string `json:"url"`
	// Filter is an MQTT topic or a NATS subject, and may have wildcards.
	Filter string `json:"filter"`
	// Stream is a JetStream stream that has the subject.
	Stream string `json:"stream,omitempty"`
	// CA is PEM.
	CA       string `json:"ca,omitempty"`
	Username string `json:"username,omitempty"`
	// These name stored secrets. Certificate holds a client's certificate and its key, in PEM.
	Password    string `json:"password,omitempty"`
	Certificate string `json:"certificate,omitempty"`
}

// Owner is the name of the trigger's project.
func (t Trigger) Owner() string { return cmp.Or(t.Project, MainProject) }

// StoredSecrets names those that the trigger uses.
func (t Trigger) StoredSecrets() (names []string) {
	if b := cmp.Or(t.MQTT, t.NATS); b != nil {
		names = slices.DeleteFunc([]string{b.Password, b.Certificate}, func(name string) bool { return name == "" })
	}
	return names
}

// SecretIDs is StoredSecrets as gateways know them.
func (t Trigger) SecretIDs() (ids []string) {
	for _, name := range t.StoredSecrets() {
		ids = append(ids, SecretID(t.Owner(), name))
	}
	return ids
}

// CheckTriggerName says why no trigger can have this name.
func CheckTriggerName(name string) error {
	if CheckFunctionName(name) != nil {
		return fmt.Errorf("%.70q cannot be the name of a trigger, which %s", name, plainNameRule)
	}
	return nil
}

// Check says what is wrong with the trigger alone, but for the text of its schedule.
func (t Trigger) Check() error {
	sources := 0
	for _, has := range []bool{t.Schedule != "", t.MQTT != nil, t.NATS != nil} {
		if has {
			sources++
		}
	}
	switch {
	case t.Function == "":
		return errors.New(`a trigger needs a "function"`)
	case sources != 1:
		return errors.New("a trigger needs exactly one of schedule, mqtt and nats")
	case t.Schedule == "" && (t.Timezone != "" || t.Overlap != ""):
		return errors.New("timezone and overlap are only for a schedule")
	case t.Schedule != "" && t.Ordered:
		return errors.New(`ordered is for messages: for a schedule, write "overlap: queue"`)
	case !slices.Contains([]Overlap{"", OverlapSkip, OverlapQueue, OverlapAllow}, t.Overlap):
		return errors.New("overlap is skip, queue or allow")
	case t.Zone != "" && source.CheckLabel(t.Zone) != nil:
		return fmt.Errorf("%.70q cannot be a zone", t.Zone)
	case t.MQTT != nil:
		return cmp.Or(CheckMQTTURL(t.MQTT.URL), CheckTopic(t.MQTT.Filter), t.MQTT.CheckRest("mqtts"))
	case t.NATS != nil:
		return cmp.Or(CheckNATSURL(t.NATS.URL), CheckSubject(t.NATS.Filter), t.NATS.CheckRest("tls"))
	}
	return nil
}

// CheckRest covers what both kinds of broker have. Secure is the kind's scheme for TLS.
func (b *Broker) CheckRest(secure string) error {
	switch {
	case b.CA+b.Certificate != "" && !strings.HasPrefix(b.URL, secure+"://"):
		return fmt.Errorf("ca and certificate need a url that starts with %s://", secure)
	case b.CA != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(b.CA)):
		return errors.New("ca holds no certificate in PEM")
	}
	return cmp.Or(ifStated(b.Password, CheckSecretName), ifStated(b.Certificate, CheckSecretName),
		ifStated(b.Stream, CheckStream))
}

// CheckMQTTURL says why text is not the address of an MQTT broker.
func CheckMQTTURL(text string) error { return checkBrokerURL(text, "mqtt", "mqtts") }

// CheckNATSURL says why text is not the address of a NATS server.
func CheckNATSURL(text string) error { return checkBrokerURL(text, "nats", "tls") }

func checkBrokerURL(text, plain, secure string) error {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != plain && u.Scheme != secure || u.Hostname() == "" ||
		strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "":
		return fmt.Errorf("url must be %s://HOST or %s://HOST, with an optional port", plain, secure)
	case u.User != nil:
		return errors.New(`url cannot hold a user name or password: give "username", and "password: {stored: NAME}"`)
	}
	return CheckURL("http://" + u.Host)
}

// CheckTopic says why text is not an MQTT topic filter.
func CheckTopic(text string) error {
	if text == "" || len(text) > 1000 || !utf8.ValidString(text) || strings.ContainsFunc(text, isControl) {
		return errors.New("a topic has 1 to 1000 bytes of text, such as sensors/+/temperature")
	}
	levels := strings.Split(text, "/")
	for i, level := range levels {
		switch {
		case level == "#" && i < len(levels)-1:
			return errors.New(`in a topic, "#" can only be the last level`)
		case len(level) > 1 && strings.ContainsAny(level, "#+"):
			return errors.New(`in a topic, "+" and "#" each stand for a whole level, as in sensors/+/temperature`)
		}
	}
	return nil
}

func isControl(r rune) bool { return r < ' ' || r == 0x7f }

var (
	subjectPattern = regexp.MustCompile(`^(([^\s.*>\x00-\x1f]+|\*)\.)*([^\s.*>\x00-\x1f]+|\*|>)$`)
	streamPattern  = regexp.MustCompile(`^[\w-]{1,255}$`)
)

// CheckSubject says why text is not a NATS subject filter.
func CheckSubject(text string) error {
	if len(text) > 1000 || !subjectPattern.MatchString(text) {
		return errors.New(`a subject is words joined by dots, where "*" stands for one word and a final ">" for the rest`)
	}
	return nil
}

// CheckStream says why no JetStream stream can have this name.
func CheckStream(text string) error {
	if !streamPattern.MatchString(text) {
		return errors.New(`a stream's name has letters, digits, "_" and "-"`)
	}
	return nil
}

// TagIn returns the tag that places the trigger's calls. It is empty for the default one.
func (t Trigger) TagIn(functions map[string]Function) string {
	return cmp.Or(functions[t.Function].Tag, t.Tag)
}

// CheckIn says why the trigger's calls could not be made in this release.
func (t Trigger) CheckIn(c Content) error {
	f, defined := c.Functions[t.Function]
	_, anyDefined := c.Functions[AnyFunction]
	if !defined && !anyDefined || CheckFunctionName(t.Function) != nil {
		return fmt.Errorf("no function is named %.70q", t.Function)
	}
	if t.Tag != "" && f.Tag != "" && t.Tag != f.Tag {
		return fmt.Errorf("its function is pinned to the tag %q", f.Tag)
	}
	tag := cmp.Or(t.TagIn(c.Functions), "default")
	if invariant := ClosuresAt(t.Zone, c.Invariants, c.Functions).Closing(t.Function, tag); invariant != "" {
		return fmt.Errorf("the invariant %q keeps its calls out of the gateways of its zone", invariant)
	}
	return nil
}
