package differential

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// trait is one way in which an exchange departs from the plain one.
type trait struct {
	// kind groups the failures.
	kind, name string
	sets       aspects
	protocols  []protocol
	apply      func(*exchange)
}

// aspects are the parts of an exchange that only one trait in a mix may set.
type aspects uint

const (
	setsMethod aspects = 1 << iota
	setsPath
	setsQuery
	setsHost
	setsBody
	setsConnection
	// setsBulk is for many or large headers, which together would pass a limit.
	setsBulk
	setsStatus
	setsInterim
	setsReplyBody
	setsReplyBulk
)

var (
	onlyHTTP1  = []protocol{http10, http11}
	onlyHTTP11 = []protocol{http11}
	notHTTP10  = []protocol{http11, h2}
)

// catalog collects traits.
type catalog struct {
	*rand.Rand
	traits []*trait
}

// kind adds traits of one kind.
type kind struct {
	*catalog
	name      string
	sets      aspects
	protocols []protocol
}

func (c *catalog) kind(name string, sets aspects) kind { return kind{c, name, sets, protocols} }

func (k kind) only(some []protocol) kind {
	k.protocols = some
	return k
}

func (k kind) add(name string, apply func(*exchange)) {
	k.traits = append(k.traits, &trait{k.name, name, k.sets, k.protocols, apply})
}

// each adds a trait for each value.
func (k kind) each(apply func(e *exchange, value string), values ...string) {
	for _, value := range values {
		k.add(shorten(fmt.Sprintf("%#q", value)), func(e *exchange) { apply(e, value) })
	}
}

func (c *catalog) text(alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[c.IntN(len(alphabet))]
	}
	return string(text)
}

const (
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	token   = letters + "!#$%&'*+-.^_`|~"
	visible = token + `"(),/:;<=>?@[\]{}`
)

// allTraits returns those that match the pattern.
func allTraits(random *rand.Rand, pattern *regexp.Regexp) []*trait {
	c := &catalog{Rand: random}
	c.kind("plain", 0).add("GET", func(*exchange) {})
	c.addMethods()
	c.addTargets()
	c.addHeaders()
	c.addSyntax()
	c.addBodies()
	c.addUpgrades()
	c.addReplies()
	return slices.DeleteFunc(c.traits, func(t *trait) bool { return !pattern.MatchString(t.String()) })
}

func (t *trait) String() string { return t.kind + ": " + t.name }

// mix draws up to six traits that go together. A kind with many traits is no likelier than one with few.
func mix(random *rand.Rand, from []*trait) (mixed []*trait) {
	byKind := map[string][]*trait{}
	var kinds []string
	for _, t := range from {
		if byKind[t.kind] == nil {
			kinds = append(kinds, t.kind)
		}
		byKind[t.kind] = append(byKind[t.kind], t)
	}
	var taken aspects
	size := 2 + random.IntN(5)
	for _, i := range random.Perm(len(kinds)) {
		choices := byKind[kinds[i]]
		t := choices[random.IntN(len(choices))]
		if t.sets&taken == 0 && len(mixed) < size {
			taken |= t.sets
			mixed = append(mixed, t)
		}
	}
	return mixed
}

// withHeader takes one header on each line.
func withHeader(e *exchange, lines string) {
	e.header = append(e.header, fields(strings.Split(lines, "\n")...)...)
}

func withReplyHeader(e *exchange, lines string) {
	e.reply.Header = append(e.reply.Header, fields(strings.Split(lines, "\n")...)...)
}
