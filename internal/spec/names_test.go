package spec

import (
	"strings"
	"testing"
	"time"
)

func TestCheckFunctionName(t *testing.T) {
	for name, valid := range map[string]bool{
		"a": true, "9_a.b-C": true, strings.Repeat("a", 63): true,
		"": false, ".a": false, "a/b": false, "é": false, "a\n": false, strings.Repeat("a", 64): false,
	} {
		if err := CheckFunctionName(name); (err == nil) != valid {
			t.Errorf("CheckFunctionName(%q) = %v", name, err)
		}
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "4096": 4096, "128MiB": 128 << 20, "128Mi": 128 << 20, "1G": 1e9, "1.5 gib": 3 << 29,
	} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("ParseSize(%q) = %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1", "1.5", "1,5GiB", "1e3", "MiB", "12 parsecs", "8EiB", "99999999999999999999"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("ParseSize(%q) = %d", text, got)
		}
	}
}

// testCheck makes each change to a valid value, and wants an error with the change's key.
func testCheck[T interface{ Check() error }](t *testing.T, valid T, changes map[string]func(*T)) {
	if err := valid.Check(); err != nil {
		t.Errorf("%+v: %v", valid, err)
	}
	for want, change := range changes {
		changed := valid
		change(&changed)
		if err := changed.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", changed, err, want)
		}
	}
}

func TestProfileCheck(t *testing.T) {
	testCheck(t, Profile{Label: "w"}, map[string]func(*Profile){
		"label":        func(p *Profile) { p.Label = "" },
		"zone":         func(p *Profile) { p.Zone = "a,b" },
		"set":          func(p *Profile) { p.Sets = []string{"a", ""} },
		"weight":       func(p *Profile) { p.Weight = 101 },
		"distribution": func(p *Profile) { p.Distribution = "Shared" },
		"slots":        func(p *Profile) { p.Slots = -1 },
		"memory":       func(p *Profile) { p.Memory = -1 },
	})
}

func TestFunctionCheck(t *testing.T) {
	valid := DefaultFunction()
	valid.URL = "https://[::1]:9000/base"
	testCheck(t, valid, map[string]func(*Function){
		"needs exactly one": func(f *Function) { f.URL = "" },
		"exactly one of":    func(f *Function) { f.Image = "x" },
		"http://HOST":       func(f *Function) { f.URL = "localhost:9000" },
		"password":          func(f *Function) { f.URL = "http://a:b@localhost" },
		"query":             func(f *Function) { f.URL = "http://localhost/?a" },
		"port":              func(f *Function) { f.URL = "http://localhost:65536" },
		"no program":        func(f *Function) { f.URL, f.Command = "", []string{""} },
		"empty step":        func(f *Function) { f.URL, f.Chain = "", [][]string{{}} },
		"tag":               func(f *Function) { f.Tag = "a\n" },
		"PORT":              func(f *Function) { f.Env = map[string]string{"PORT": "1"} },
		"variable":          func(f *Function) { f.Env = map[string]string{"PORT=1": ""} },
		"memory":            func(f *Function) { f.Memory = -1 },
		"cpu":               func(f *Function) { f.CPU = -1 },
		"timeout takes":     func(f *Function) { f.Timeout = 0 },
		"start_timeout":     func(f *Function) { f.StartTimeout = 0 },
		"idle_timeout":      func(f *Function) { f.IdleTimeout = 25 * time.Hour },
		"eject_after":       func(f *Function) { f.EjectAfter = -1 },
		"eject_for":         func(f *Function) { f.EjectFor = 0 },
	})
}

func TestSettingsCheck(t *testing.T) {
	testCheck(t, DefaultSettings(), map[string]func(*Settings){
		"distribution": func(s *Settings) { s.Distribution = "" },
		"is empty":     func(s *Settings) { s.TagFrom = nil },
		"cookie":       func(s *Settings) { s.TagFrom = []TagSource{"cookie"} },
		"at most once": func(s *Settings) { s.TagFrom = []TagSource{TagFromBody, TagFromBody} },
		"max_body":     func(s *Settings) { s.MaxBody = 1023 },
		"wait":         func(s *Settings) { s.Wait = 5*time.Minute + 1 },
		"queue":        func(s *Settings) { s.Queue = -1 },
	})
}
