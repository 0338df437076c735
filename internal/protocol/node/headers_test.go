package node

import (
	"slices"
	"strings"
	"testing"
)

func TestParseHeaders(t *testing.T) {
	got, err := ParseHeaders("Authorization=Basic dTpw==, x-team = a%2Cb+c ,")
	if want := []Header{{"authorization", "Basic dTpw=="}, {"x-team", "a,b+c"}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, wrong := range []string{"secret", "a=secret%", "a b=secret", "a=secret%0Ab: c", "=secret"} {
		if _, err := ParseHeaders(wrong); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", wrong, err)
		}
	}
}

func FuzzParseHeaders(f *testing.F) {
	f.Add("a=b%20c,d=%0D")
	f.Fuzz(func(t *testing.T, text string) {
		headers, _ := ParseHeaders(text)
		for _, h := range headers {
			if h.Name == "" || strings.ContainsAny(h.Name+h.Value, "\r\n\x00") {
				t.Errorf("%q gives %q", text, h)
			}
		}
	})
}
