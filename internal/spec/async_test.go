package spec

import "testing"

func TestCallbacksStayUnderTheirPrefix(t *testing.T) {
	prefixes := []string{"https://hooks.example/tappet"}
	for url, want := range map[string]bool{
		"https://hooks.example/tappet":             true,
		"https://HOOKS.example/tappet/done?x=1":    true,
		"https://hooks.example/tappet-other":       false,
		"https://hooks.example/tappet/../admin":    false,
		"https://hooks.example/tappet/%2e%2e/x":    false,
		"https://hooks.example/tappet/%252e%252e":  false,
		"https://hooks.example/tappet/..;/x":       false,
		"http://hooks.example/tappet":              false,
		"https://hooks.example:8443/tappet":        false,
		"https://hooks.example.other.test/tappet":  false,
		"https://hooks.example@other.test/tappet":  false,
		"https://other.test@hooks.example/tappet/": false,
	} {
		if AllowsCallback(prefixes, url) != want {
			t.Errorf("%s: want %t", url, want)
		}
	}
}
