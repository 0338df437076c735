package spec

import (
	"fmt"
	"regexp"

	"tappet/internal/source"
)

var functionPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)

// CheckFunctionName says why name cannot be a function's. The error is a whole sentence.
func CheckFunctionName(name string) error {
	const maxLength = 63
	switch {
	case len(name) > maxLength:
		return fmt.Errorf("the function name %.*q... is longer than %d characters", maxLength, name, maxLength)
	case !functionPattern.MatchString(name):
		return fmt.Errorf(
			`the function name %q must start with a letter or digit, and hold only A-Z, a-z, 0-9, "_", "." and "-"`,
			name,
		)
	}
	return nil
}

// nameType is the name of a tag, a tenant or a zone. Package project reads it, to compare it with the other names.
func nameType(what string, check func(string) error) source.Type[string] {
	return source.Type[string]{
		Doc:    "a name",
		Schema: source.NameSchema,
		Check:  func(_, name string) error { return checkName(what, name, check) },
	}
}

func checkName(what, name string, check func(string) error) error {
	if err := check(name); err != nil {
		return fmt.Errorf("the %s %q %w", what, name, err)
	}
	return nil
}
