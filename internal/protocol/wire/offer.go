package wire

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Offer tells an invoker all that it needs to accept or refuse a call, so that it needs no copy of the script.
type Offer struct {
	Worker     string
	Controller string

	// Zero states no condition.
	CapacityUsed  float64
	MaxConcurrent int
	MaxLatency    float64
	// Affinity holds tags that must be running and, after "!", tags that must not.
	Affinity []string

	// OneCall and MemoryParts limit what the controller's calls may take together.
	OneCall     bool
	MemoryParts int

	// MayWait gives leave to queue the call.
	MayWait bool
	// Want, if set, has the worker refuse unless it is that well placed to run the call.
	Want Want
	// Spilled says that the call is past its first block.
	Spilled bool
}

// Want is what an early offer asks for. A later one takes any worker that has room.
type Want string

// The wants, from the most demanding.
const (
	// WantIdle asks for an instance that is free, and WantSoon for one that is free sooner than a new one would be.
	WantIdle Want = "idle"
	WantSoon Want = "soon"
	// WantRoom asks for room to start one without removing another.
	WantRoom Want = "room"
)

// String encodes the offer for OfferHeader.
func (o Offer) String() string { return o.encode(EncodeRule(o)) }

// workerField starts every offer to a worker.
const workerField = "worker="

// IsToWorker tells an encoded offer from the name of a walk, which is what a controller is sent.
func IsToWorker(offer string) bool { return strings.HasPrefix(offer, workerField) }

func (o Offer) encode(rule string) string {
	text := workerField + url.QueryEscape(o.Worker)
	add := func(present bool, field string) {
		if present {
			text += "&" + field
		}
	}
	add(o.Controller != "", "via="+url.QueryEscape(o.Controller))
	add(rule != "", rule)
	add(o.Want != "", "want="+string(o.Want))
	add(o.OneCall, "one")
	add(o.MemoryParts > 0, "parts="+strconv.Itoa(o.MemoryParts))
	add(o.MayWait, "wait")
	add(o.Spilled, "spilled")
	return text
}

// ParseOffer decodes OfferHeader, given RulesHeader.
// An unknown field is an error: it may be a rule that this invoker cannot check.
func ParseOffer(text, rules string) (Offer, error) {
	var o Offer
	for field := range strings.SplitSeq(text, "&") {
		if err := o.set(field, rules); err != nil {
			return Offer{}, fmt.Errorf("offer field %q: %w", field, err)
		}
	}
	if o.Worker == "" {
		return Offer{}, errors.New("the offer names no worker")
	}
	return o, nil
}

func (o *Offer) set(field, rules string) (err error) {
	key, value, _ := strings.Cut(field, "=")
	switch key {
	case "worker":
		o.Worker, err = url.QueryUnescape(value)
	case "via":
		o.Controller, err = url.QueryUnescape(value)
	case "rule":
		err = o.setCitedRule(value, rules)
	case "want":
		o.Want = Want(value)
		if o.Want != WantIdle && o.Want != WantSoon && o.Want != WantRoom {
			err = errors.ErrUnsupported
		}
	case "one":
		o.OneCall = true
	case "parts":
		o.MemoryParts, err = positive(value)
	case "wait":
		o.MayWait = true
	case "spilled":
		o.Spilled = true
	default:
		err = o.setCondition(key, value)
	}
	return err
}

func (o *Offer) setCondition(key, value string) (err error) {
	switch key {
	case "cpu":
		if o.CapacityUsed, err = strconv.ParseFloat(value, 64); err == nil && !(o.CapacityUsed > 0 && o.CapacityUsed <= 100) {
			err = strconv.ErrRange
		}
	case "calls":
		o.MaxConcurrent, err = positive(value)
	case "ms":
		o.MaxLatency, err = strconv.ParseFloat(value, 64)
		if err == nil && (!(o.MaxLatency > 0) || math.IsInf(o.MaxLatency, 0)) {
			err = strconv.ErrRange
		}
	case "with":
		value, err = url.QueryUnescape(value)
		o.Affinity = append(o.Affinity, value)
	default:
		err = errors.ErrUnsupported
	}
	return err
}

func positive(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err == nil && n < 1 {
		err = strconv.ErrRange
	}
	return n, err
}

// ClockFormat makes Envoy write ClockHeader: the milliseconds since the call began, then those spent receiving it.
// Durations, unlike deadlines, need no agreement between machines' clocks.
const ClockFormat = "%DURATION%/%REQUEST_DURATION%"

// Elapsed adds up values of ClockHeader and SpentHeader. A part that is not a number counts as zero.
func Elapsed(values ...string) time.Duration {
	var total uint64
	for _, value := range values {
		for clock := range strings.SplitSeq(value, ",") {
			held, receiving, _ := strings.Cut(strings.TrimSpace(clock), "/")
			h, _ := strconv.ParseUint(held, 10, 32)
			r, _ := strconv.ParseUint(receiving, 10, 32)
			total += h - min(h, r)
		}
	}
	return time.Duration(total) * time.Millisecond
}
