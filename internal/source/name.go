package source

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxName is the length, in bytes, of the longest tag or label.
const MaxName = 128

// CheckName says why name cannot be a tag. The error reads on from the name: "is empty".
func CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("is empty")
	case len(name) > MaxName:
		return fmt.Errorf("is longer than %d bytes", MaxName)
	case !utf8.ValidString(name):
		return errors.New("is not valid UTF-8")
	case strings.Trim(name, " ") != name:
		return errors.New("starts or ends with a space")
	}
	for _, r := range name {
		if !unicode.IsPrint(r) {
			return fmt.Errorf("holds the unprintable character %s", describeRune(r))
		}
	}
	return nil
}

// CheckLabel is CheckName for a worker, set, controller or zone.
// Commas separate labels in flags, and a star stands for any label in a script.
func CheckLabel(label string) error {
	switch {
	case strings.Contains(label, ","):
		return errors.New("holds a comma")
	case strings.HasPrefix(label, "*"):
		return errors.New(`starts with "*"`)
	}
	return CheckName(label)
}
