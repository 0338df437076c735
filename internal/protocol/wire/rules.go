package wire

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
)

// An invoker that speaks Protocol may be offered a call with a rule's number in place of the rule. The rules are then
// in RulesHeader, which the tag's route sets. So tags that differ only in their rules can share their clusters.

const ruleSeparator = ";"

var errNoSuchRule = errors.New(RulesHeader + " has no such rule")

// EncodeRule returns the fields of the offer that state its rule. It is empty if there is no condition.
func EncodeRule(o Offer) string {
	var fields []string
	if o.CapacityUsed > 0 {
		fields = append(fields, "cpu="+strconv.FormatFloat(o.CapacityUsed, 'f', -1, 64))
	}
	if o.MaxConcurrent > 0 {
		fields = append(fields, "calls="+strconv.Itoa(o.MaxConcurrent))
	}
	if o.MaxLatency > 0 {
		fields = append(fields, "ms="+strconv.FormatFloat(o.MaxLatency, 'f', -1, 64))
	}
	for _, tag := range o.Affinity {
		fields = append(fields, "with="+url.QueryEscape(tag))
	}
	return strings.Join(fields, "&")
}

// JoinRules makes RulesHeader from encoded rules. The first has the number 1.
func JoinRules(rules []string) string { return strings.Join(rules, ruleSeparator) }

// CiteRule encodes the offer with a number in place of its rule.
func CiteRule(o Offer, number int) string { return o.encode("rule=" + strconv.Itoa(number)) }

// setCitedRule fails unless the rule is there, since a call must never run with its rule unchecked.
func (o *Offer) setCitedRule(cited, rules string) error {
	number, err := positive(cited)
	if err != nil {
		return err
	}
	for rule := range strings.SplitSeq(rules, ruleSeparator) {
		if number--; number != 0 || rule == "" {
			continue
		}
		for field := range strings.SplitSeq(rule, "&") {
			key, value, _ := strings.Cut(field, "=")
			if err := o.setCondition(key, value); err != nil {
				return err
			}
		}
		return nil
	}
	return errNoSuchRule
}
