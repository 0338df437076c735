package source

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// InvisibleHint is the suggestion of every warning about an invisible character, and of no other diagnostic.
const InvisibleHint = "unless it is meant, delete it, or type an ordinary space: such characters often come with pasted text"

// isInvisible reports whether r looks like a space or like nothing, and is not a plain space, tab or line break.
func isInvisible(r rune) bool {
	switch {
	case r <= unicode.MaxASCII:
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	case r == '\u2800' || r == '\uFFFC':
		// The blank braille pattern, and what a pasted picture leaves behind. No Unicode property singles them out.
		return true
	}
	return !unicode.Is(unicode.Prepended_Concatenation_Mark, r) && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Z,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point, unicode.Noncharacter_Code_Point)
}

// shapes reports whether the invisible r is there to change how base, the visible character before it, is drawn:
// in an emoji, or in a script that is spelled with joiners.
func shapes(r, base, next rune) bool {
	const keycap, blackFlag = '\u20E3', '\U0001F3F4'
	// Nearly all emoji are in So. The rest come after the dashes and quotes.
	symbol := unicode.Is(unicode.So, base) || base >= '‼' && unicode.Is(unicode.Common, base)
	switch {
	case unicode.Is(unicode.Variation_Selector, r):
		return symbol || next == keycap || unicode.In(base, unicode.Han, unicode.Mongolian)
	case unicode.Is(unicode.Join_Control, r):
		// Indic scripts put joiners after marks of their own, while accents belong to no script.
		ownMark := unicode.Is(unicode.Mn, base) && !unicode.Is(unicode.Inherited, base)
		return symbol && next > unicode.MaxASCII || ownMark || unicode.In(base, unicode.Arabic, unicode.Syriac)
	}
	// Tag characters spell the region of a flag.
	return base == blackFlag && r >= '\U000E0020' && r <= '\U000E007F'
}

// strays yields the column and value of each invisible character in a line that shapes nothing.
func strays(line string) iter.Seq2[int, rune] {
	return func(yield func(int, rune) bool) {
		var base rune
		column := 0
		for i, r := range line {
			column++
			if !isInvisible(r) {
				base = r
				continue
			}
			next, _ := utf8.DecodeRuneInString(line[i+utf8.RuneLen(r):])
			if !shapes(r, base, next) && !yield(column, r) {
				return
			}
		}
	}
}

func hasStray(line string) bool {
	for range strays(line) {
		return true
	}
	return false
}

const invisibleFound = "found the invisible character %s"

// WarnOfInvisible names the invisible characters in one line of a file, each kind once. It only warns, since a value
// may be meant to hold one. Where that is not so, the reader of the value adds its own error.
func (r *Report) WarnOfInvisible(file string, number int, line string) {
	seen := map[rune]bool{}
	for column, stray := range strays(line) {
		if !seen[stray] {
			r.Warnf(Pos{file, number, column}, InvisibleHint, invisibleFound, describeRune(stray))
		}
		seen[stray] = true
	}
}

// WithoutInvisible returns the text with its invisible characters dropped.
func WithoutInvisible(text string) string {
	return strings.Map(func(r rune) rune {
		if isInvisible(r) {
			return -1
		}
		return r
	}, text)
}

// FirstInvisible warns of the first invisible character in a text that may be secret.
// It tells nothing else of the text, and nothing at all of binary data, whose bytes would pass for such characters.
func FirstInvisible(file File) (found Diagnostics) {
	if !utf8.ValidString(file.Text) || strings.Contains(file.Text, "\x00") {
		return nil
	}
	for i, line := range strings.Split(lineBreaks.Replace(file.Text), "\n") {
		for column, stray := range strays(line) {
			found.Warnf(Pos{file.Name, i + 1, column}, InvisibleHint, invisibleFound, describeRune(stray))
			return found
		}
	}
	return nil
}

// FirstInvisibleAt is FirstInvisible for the file at path. If that cannot be read, its real reader will say so.
func FirstInvisibleAt(path string) Diagnostics {
	// On macOS, reading /dev/stdin or /dev/fd/N would use it up.
	if strings.HasPrefix(path, "/dev/stdin") || strings.HasPrefix(path, "/dev/fd/") {
		return nil
	}
	file, _ := ReadFile(path)
	file.Text = strings.TrimPrefix(file.Text, byteOrderMark)
	return FirstInvisible(file)
}
