package admin

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// TokenVariable holds the token when no file does.
const TokenVariable = "TAPPET_TOKEN"

// Token is a secret that prints redacted.
type Token string

func (Token) String() string { return "(redacted)" }

// ReadToken reads a token from a file or, if path is empty, from the environment. It may be empty only in the latter.
func ReadToken(path string) (Token, error) {
	if path == "" {
		return Token(strings.TrimSpace(os.Getenv(TokenVariable))), nil
	}
	text, err := os.ReadFile(path)
	token := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if err == nil && (token == "" || strings.ContainsAny(token, "\r\n")) {
		err = errors.New("it must hold one line")
	}
	if err != nil {
		return "", fmt.Errorf("read the token in %s: %w", path, err)
	}
	return Token(token), nil
}
