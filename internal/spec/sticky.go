package spec

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"tappet/internal/source"
)

// Sticky says where in a call the key is that the platform strategy hashes. At most one field is set.
// With none, the key is the function's name.
type Sticky struct {
	Header string `json:"header,omitempty"`
	Query  string `json:"query,omitempty"`
	Cookie string `json:"cookie,omitempty"`
}

// IsZero reports whether the function is not sticky.
func (s Sticky) IsZero() bool { return s == Sticky{} }

// String names the place, as in "the header x-device".
func (s Sticky) String() string {
	switch {
	case s.Header != "":
		return "the header " + s.Header
	case s.Query != "":
		return "the query parameter " + s.Query
	case s.Cookie != "":
		return "the cookie " + s.Cookie
	}
	return "the function's name"
}

var stickyKeys = source.Keys[Sticky]{
	source.Key[Sticky, string]{
		Name:  "header",
		Field: func(s *Sticky) *string { return &s.Header },
		Takes: stickyName(checkStickyHeader),
		Doc:   "The header that holds the key.",
	},
	source.Key[Sticky, string]{
		Name:  "query",
		Field: func(s *Sticky) *string { return &s.Query },
		Takes: stickyName(checkStickyQuery),
		Doc:   "The query parameter that holds the key.",
	},
	source.Key[Sticky, string]{
		Name:  "cookie",
		Field: func(s *Sticky) *string { return &s.Cookie },
		Takes: stickyName(checkStickyCookie),
		Doc:   "The cookie that holds the key.",
	},
}

// stickyType has no Read, since package project notes where the key is for a warning. It calls ReadSticky.
var stickyType = source.Type[Sticky]{
	Doc:    "a mapping",
	Schema: source.Object(stickyKeys.Info()).With("minProperties", 1).With("maxProperties", 1),
	Check:  func(_ string, s Sticky) error { return s.check() },
}

// ReadSticky reads the value of a function's sticky key.
func ReadSticky(d *source.Decoder, field source.Field) (s Sticky) {
	const example = "sticky: {header: x-device}"
	before := d.Report.Errors()
	fields, _ := d.Mapping(field, example)
	stickyKeys.Read(d, &s, fields)
	if d.Report.Errors() > before {
		return Sticky{}
	}
	if err := s.check(); err != nil {
		d.Errorf(field.Value.Pos, "for example: "+example, "%v", err)
		return Sticky{}
	}
	s.Header = strings.ToLower(s.Header)
	return s
}

func (s Sticky) check() error {
	stated := slices.DeleteFunc([]string{s.Header, s.Query, s.Cookie}, func(name string) bool { return name == "" })
	if len(stated) != 1 {
		return errors.New("sticky takes exactly one of header, query and cookie")
	}
	return stickyKeys.Check(&s)
}

func stickyName(check func(name string) error) source.Type[string] {
	checkWithLength := func(name string) error {
		if len(name) > source.MaxName {
			return fmt.Errorf("sticky takes a name of at most %d bytes, found %d", source.MaxName, len(name))
		}
		return check(name)
	}
	return source.Type[string]{
		Doc:    "a name",
		Schema: source.TextSchema,
		Read:   func(d *source.Decoder, into *string, f source.Field) { *into = d.CheckedText(f, checkWithLength) },
		Check:  func(_, name string) error { return checkWithLength(name) },
	}
}

// unforwardedHeaders do not reach every proxy on a call's way under their own names.
var unforwardedHeaders = []string{
	"connection", "expect", "host", "keep-alive", "proxy-connection", "te", "transfer-encoding", "upgrade",
}

func checkStickyHeader(name string) error {
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return fmt.Errorf("%q is not the name of a header", name)
	case ReservedHeader(name) || slices.Contains(unforwardedHeaders, strings.ToLower(name)):
		return fmt.Errorf("the header %q cannot hold a sticky key, since proxies do not pass it on as it came", name)
	}
	return nil
}

// plainParameter has only what clients leave unescaped. Envoy compares a parameter's name without decoding it.
var plainParameter = regexp.MustCompile(`^[\w.~-]+$`)

func checkStickyQuery(name string) error {
	if !plainParameter.MatchString(name) {
		return fmt.Errorf(`the query parameter %q cannot hold a sticky key: use letters, digits, "_", ".", "~" and "-"`, name)
	}
	return nil
}

func checkStickyCookie(name string) error {
	// A cookie's name is a token, as a header's is.
	if !httpguts.ValidHeaderFieldName(name) {
		return fmt.Errorf("%q is not the name of a cookie", name)
	}
	return nil
}
