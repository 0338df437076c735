package model

import (
	"cmp"
	"slices"
	"strings"

	"tappet/internal/protocol/wire"
	"tappet/policy"
)

// longestRules bounds wire.RulesHeader, which goes with every offer. Further rules stay on their endpoints.
const longestRules = 512

// ruleList has the rules of one plan that travel with its route, in the order in which the plan first names them.
type ruleList struct {
	encoded []string
	length  int
	// last and its number save encoding the rule again for each worker of a set.
	last   policy.Rule
	number int
}

func (c compiler) rulesOf(plan policy.Plan) *ruleList {
	list := &ruleList{}
	for _, stage := range plan.Stages {
		for o := range (policy.Node{Children: stage.Blocks}).Offers() {
			if c.workers[o.Worker].Current {
				list.include(o.Rule)
			}
		}
	}
	return list
}

// citation is the number by which an offer cites its rule, or zero if it states the rule itself.
// The first release's invokers know only the latter.
func (c compiler) citation(o *policy.Offer) int {
	if c.rules == nil || !c.workers[o.Worker].Current {
		return 0
	}
	return c.rules.include(o.Rule)
}

// include returns the rule's number, or zero if it states no condition or there is no space for it.
func (l *ruleList) include(rule policy.Rule) int {
	if sameRule(rule, l.last) {
		return l.number
	}
	text := wire.EncodeRule(offerUnder(rule))
	l.last = rule
	l.number = slices.Index(l.encoded, text) + 1
	if l.number == 0 && text != "" && l.length+len(text) < longestRules {
		l.encoded = append(l.encoded, text)
		l.length += len(text) + 1
		l.number = len(l.encoded)
	}
	return l.number
}

func (l *ruleList) header() string { return wire.JoinRules(l.encoded) }

func sameRule(a, b policy.Rule) bool {
	return a.CapacityUsed == b.CapacityUsed && a.MaxConcurrent == b.MaxConcurrent && a.MaxLatency == b.MaxLatency &&
		slices.Equal(a.Affinity, b.Affinity)
}

func offerUnder(rule policy.Rule) wire.Offer {
	return wire.Offer{
		CapacityUsed:  rule.CapacityUsed,
		MaxConcurrent: rule.MaxConcurrent,
		MaxLatency:    rule.MaxLatency,
		Affinity:      rule.Affinity,
	}
}

// nameWalksByTheirTags renames each walk that routes with rules lead to, after those routes' tags and rules.
//
// A call that is still uploading keeps its route, and is planned again only if that route's walk has retired.
// So a walk must not outlive a change to one of the tags that share it. Their legs stay as they are.
func (p *Proxy) nameWalksByTheirTags() {
	users := map[string][]string{}
	note := func(tag string, route Route) {
		for _, choice := range route.Choices {
			if route.Rules != "" {
				users[choice.Walk] = append(users[choice.Walk], string(content{}.text(tag).text(route.Rules)))
			}
		}
	}
	for tag, route := range p.Routes {
		note(tag, route)
	}
	for variant, route := range p.Variants {
		note(variant.Tag, route)
	}
	names := make(map[string]string, len(users))
	for name, tags := range users {
		slices.Sort(tags)
		names[name] = contentName(TagPrefix, strings.Split(name, ".")[1], name+strings.Join(slices.Compact(tags), ""))
		p.Walks[names[name]] = p.Walks[name]
		delete(p.Walks, name)
	}
	for tag, route := range p.Routes {
		p.Routes[tag] = route.renamed(names)
	}
	for variant, route := range p.Variants {
		p.Variants[variant] = route.renamed(names)
	}
}

// renamed copies the choices, which generations share.
func (r Route) renamed(walks map[string]string) Route {
	if r.Rules == "" {
		return r
	}
	r.Choices = slices.Clone(r.Choices)
	for i, choice := range r.Choices {
		r.Choices[i].Walk = cmp.Or(walks[choice.Walk], choice.Walk)
	}
	return r
}
