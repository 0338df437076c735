package source

import "testing"

func TestFromUTF16(t *testing.T) {
	for text, want := range map[string]string{
		"\xff\xfe":                 "\uFEFF",
		"\xff\xfe\x3d\xd8\x00\xde": "\uFEFF\U0001F600",
		"\xfe\xff\xd8\x3d\xde\x00": "\uFEFF\U0001F600",
		"\xff\xfea\x00\xfd\xff":    "\uFEFFa\uFFFD",
		"\xfe\xff\x00a\xff\xfd":    "\uFEFFa\uFFFD",
	} {
		if got := fromUTF16(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	for name, text := range map[string]string{
		"empty":             "",
		"one byte":          "a",
		"UTF-8 with a mark": "\uFEFFa",
		"Latin-1":           "caf\xe9",
		"no mark":           "a\x00b\x00",
		"cut short":         "\xff\xfea\x00b",
		"lone surrogate":    "\xff\xfe\x3d\xd8a\x00",
	} {
		if got := fromUTF16(text); got != text {
			t.Errorf("%s: %q became %q", name, text, got)
		}
	}
}
