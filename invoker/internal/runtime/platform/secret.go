package platform

import (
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

var hasScheme = regexp.MustCompile(`^[A-Za-z]+ `)

func (f *Front) authorize(header http.Header, scheme string) error {
	if f.Credentials.File+f.Credentials.Env == "" {
		return nil
	}
	f.secret.mu.Lock()
	if time.Since(f.secret.read) > time.Second {
		f.secret.text, f.secret.err = f.readSecret()
		f.secret.read = time.Now()
	}
	text, err := f.secret.text, f.secret.err
	f.secret.mu.Unlock()
	switch {
	case err != nil:
		return fmt.Errorf("read the platform's credentials: %w", err)
	case f.Credentials.Header != "":
		header.Set(f.Credentials.Header, text)
	case hasScheme.MatchString(text):
		header.Set("Authorization", text)
	case scheme == "Basic":
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(text)))
	default:
		header.Set("Authorization", scheme+" "+text)
	}
	return nil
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
