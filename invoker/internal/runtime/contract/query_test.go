package contract

import (
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"

	"tappet/internal/spec"
)

func TestNoParameterIsDropped(t *testing.T) {
	r := httptest.NewRequest("GET", "/?a=1;2&b=100%&c=%FF&d=x+y%21&e&f=1&f=2", nil)
	const common = `"a":"1;2","b":"100%","c":"%FF","d":"x y!","e":"",`
	for format, want := range map[spec.Event]string{"": common + `"f":"1,2"`, spec.EventHTTPv1: common + `"f":"2"`} {
		if event, err := encodeEvent(format, "id", r, nil); err != nil || !strings.Contains(string(event), want) {
			t.Errorf("%s: %v: %s", format, err, event)
		}
	}
	value, err := parameters(r, nil)
	if text, _ := json.Marshal(value); err != nil || string(text) != "{"+common+`"f":["1","2"]}` {
		t.Errorf("for an action: %v: %s", err, text)
	}
}

func FuzzParseQuery(f *testing.F) {
	f.Add("a=1;2&&b=%&a")
	f.Fuzz(func(t *testing.T, raw string) {
		found := 0
		for _, values := range parseQuery(raw) {
			found += len(values)
		}
		if want := len(strings.FieldsFunc(raw, func(r rune) bool { return r == '&' })); found != want {
			t.Errorf("%q has %d parameters, not %d", raw, want, found)
		}
	})
}
