package source

import (
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\uFEFF"

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// normalize returns text as UTF-8, with no byte-order mark and with "\n" between lines.
func normalize(text string) string {
	return lineBreaks.Replace(strings.TrimPrefix(fromUTF16(text), byteOrderMark))
}

// fromUTF16 converts well-formed UTF-16 that starts with its mark, and leaves anything else alone.
func fromUTF16(text string) string {
	decoded, err := encoding.UTF16(encoding.LittleEndian, encoding.ExpectBOM).NewDecoder().String(text)
	// The library puts U+FFFD in place of damaged text. That must be reported, unless the file has its own U+FFFD.
	damaged := strings.ContainsRune(decoded, utf8.RuneError) &&
		!strings.Contains(text, "\xfd\xff") && !strings.Contains(text, "\xff\xfd")
	if err != nil || damaged || text == "" {
		return text
	}
	return byteOrderMark + decoded
}

// checkCharacters reports the first character of a line that YAML would refuse without a position, or misread.
func checkCharacters(pos Pos, line string, report *Report) {
	for i, r := range line {
		pos.Column++
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(line[i:], string(utf8.RuneError)):
			report.Errorf(pos, "save the file as UTF-8", "the byte 0x%02X is not valid UTF-8", line[i])
		case r == 0:
			report.Errorf(pos, "save the file as UTF-8 text",
				"the file holds a NUL byte (U+0000): it is binary, or UTF-16 with no byte-order mark")
		case isForbidden(r):
			report.Errorf(pos, "delete it", "the invisible character %s is not allowed", describeRune(r))
		default:
			continue
		}
		return
	}
}

// isForbidden includes the separators that the YAML library counts as line breaks and editors do not.
func isForbidden(r rune) bool {
	switch r {
	case '\t':
		return false
	case '\u2028', '\u2029', '\uFEFF', '\uFFFE', '\uFFFF', literalStar, literalBang:
		return true
	}
	return unicode.IsControl(r)
}

// isOddSpace reports whether r looks like a space, or like nothing, but is a letter to YAML.
func isOddSpace(r rune) bool {
	return r > unicode.MaxASCII && (unicode.IsSpace(r) || r == '\u200B')
}
