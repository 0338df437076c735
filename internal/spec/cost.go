package spec

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"regexp"
	"strconv"

	"tappet/internal/source"

	"golang.org/x/net/http/httpguts"
)

// Service is something that functions call. Exactly one field is set.
type Service struct {
	// URL is probed with GET, and Address by connecting.
	URL      string `json:"url,omitempty"`
	Address  string `json:"address,omitempty"`
	Function string `json:"function,omitempty"`
}

// MaxServices bounds the probes that each worker makes.
const MaxServices = 200

var identifier = regexp.MustCompile(`^[A-Za-z_]\w{0,62}$`)

// CheckIdentifier says why a cost could not refer to this name.
func CheckIdentifier(name string) error {
	if !identifier.MatchString(name) {
		return fmt.Errorf(
			`%.70q cannot be a name in a cost: write up to 63 letters, digits and "_", and start with a letter`,
			name,
		)
	}
	return nil
}

// Check says what is wrong with the service.
func (s Service) Check() error {
	switch {
	case s.URL != "" && s.Address+s.Function == "":
		return CheckWebAddress(s.URL)
	case s.Function != "" && s.Address+s.URL == "":
		return CheckFunctionName(s.Function)
	}
	host, service, err := net.SplitHostPort(s.Address)
	if port, _ := strconv.ParseUint(service, 10, 16); err != nil || host == "" || port == 0 || s.URL+s.Function != "" {
		return errors.New("a service is a URL, HOST:PORT or {function: NAME}")
	}
	return nil
}

// Argument says where in a call a cost's parameter is.
type Argument struct {
	From TagSource `json:"from"`
	// Key is a query parameter, a header, or the fields that lead into a JSON body, joined by dots.
	Key string `json:"key"`
}

func (a Argument) inBody() bool { return a.From == TagFromBody }

// Check says what is wrong with the argument.
func (a Argument) Check() error {
	if a.Key == "" || a.From == TagFromHeader && (!httpguts.ValidHeaderFieldName(a.Key) || ReservedHeader(a.Key)) {
		return fmt.Errorf("%.70q cannot be the %s that holds an argument", a.Key, a.From)
	}
	return checkTagFrom([]TagSource{a.From})
}

var servicesType = source.Type[map[string]Service]{
	Doc: "a mapping",
	Schema: source.AnyOf(
		source.StringSchema,
		source.Schema{"type": "object", "required": []string{"function"}, "maxProperties": 1},
	).ByName().OrBlank(),
	Check: checkServices,
}

func checkServices(_ string, services map[string]Service) (err error) {
	if len(services) > MaxServices {
		return fmt.Errorf("there may be at most %d services", MaxServices)
	}
	for name, service := range services {
		err = cmp.Or(err, CheckIdentifier(name), service.Check())
	}
	return err
}

// Latencies are one worker's, in milliseconds by service. One that is absent is unknown.
type Latencies map[string]float64

// Unreachable stands for infinity, which JSON lacks.
const Unreachable = -1

// Of returns a service's latency, which is infinite if it is unreachable.
func (l Latencies) Of(service string) (ms float64, known bool) {
	if ms, known = l[service]; ms < 0 {
		return math.Inf(1), true
	}
	return ms, known
}
