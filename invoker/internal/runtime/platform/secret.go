package platform

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
)

// secret is read again every second, so that it can be rotated.
type secret struct {
	mu   sync.Mutex
	text string
	err  error
	read time.Time
}

// ErrRejected means that the platform does not accept the credentials.
var ErrRejected = errors.New("the platform rejects the credentials")

var hasScheme = regexp.MustCompile(`^[A-Za-z]+ `)

func (f *Front) hasCredentials() bool { return f.Credentials.File+f.Credentials.Env != "" }

func (f *Front) callsNeedCredentials() bool {
	return f.dialect.Scheme != "" || f.Credentials.Header != ""
}

func (f *Front) currentSecret() (string, error) {
	f.secret.mu.Lock()
	defer f.secret.mu.Unlock()
	if time.Since(f.secret.read) > time.Second {
		f.secret.text, f.secret.err = f.readSecret()
		f.secret.read = time.Now()
	}
	return f.secret.text, f.secret.err
}

func (f *Front) authorize(ctx context.Context, header http.Header) error {
	if !f.hasCredentials() {
		return nil
	}
	switch text, err := f.currentSecret(); {
	case err != nil:
		return fmt.Errorf("read the platform's credentials: %w", err)
	case f.Credentials.Header != "":
		header.Set(f.Credentials.Header, text)
	case hasScheme.MatchString(text):
		header.Set("Authorization", text)
	case f.dialect.Login != "" && strings.Contains(text, ":"):
		return f.addToken(ctx, header, text)
	case f.dialect.Scheme == "Bearer":
		header.Set("Authorization", "Bearer "+text)
	default:
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(text)))
	}
	return nil
}

// watchCredentials is for what health checks miss, since those need none. A new secret is tried at once.
func (f *Front) watchCredentials(ctx context.Context) {
	const checkEvery = 5 * time.Second
	var checked time.Time
	var checkedText string
	every(ctx, func() {
		text, err := f.currentSecret()
		if text == checkedText && time.Since(checked) < checkEvery {
			return
		}
		checked = time.Now()
		checkedText = text
		if err != nil {
			err = fmt.Errorf("the credentials cannot be read: %w", err)
		} else if f.rejects(ctx) {
			err = ErrRejected
		}
		f.badCredentials.Store(&err)
	})
}

func (f *Front) rejects(ctx context.Context) bool {
	// The first may have had a token that the platform has since stopped accepting.
	for range 2 {
		status, err := f.probe(ctx, f.dialect.Guarded, true)
		if status != http.StatusUnauthorized {
			return errors.Is(err, ErrRejected)
		}
		f.token.forget()
	}
	return true
}

// CredentialsProblem says why the platform does not accept them, or is empty.
func (f *Front) CredentialsProblem() string {
	if err := f.badCredentials.Load(); err != nil && *err != nil {
		return (*err).Error()
	}
	return ""
}

// WouldReject reports whether a call would fail for its credentials.
func (f *Front) WouldReject() bool {
	err := f.badCredentials.Load()
	return f.callsNeedCredentials() && err != nil && errors.Is(*err, ErrRejected)
}

func (f *Front) readSecret() (string, error) {
	place, text := "$"+f.Credentials.Env, os.Getenv(f.Credentials.Env)
	if path := f.Credentials.File; path != "" {
		if !filepath.IsAbs(path) {
			path = filepath.Join(f.dir, path)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		place, text = path, string(data)
	}
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if text == "" || !httpguts.ValidHeaderFieldValue(text) {
		return "", errors.New(place + " must hold one line")
	}
	return text, nil
}
