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

func TestOnlyATrustedTeamNamesABroker(t *testing.T) {
	var f Function
	f.Project, f.Tag = "red", "a"
	functions := map[string]Function{"f": f}
	schedule := Trigger{Project: "red", Function: "f", Schedule: "@daily"}
	broker := Trigger{Project: "red", Function: "f", MQTT: &Broker{URL: "mqtt://127.0.0.1", Filter: "#"}}
	for _, commands := range []bool{false, true} {
		grant := Grant{Tags: []string{"a"}, Commands: commands}
		if err := grant.checkTrigger(broker, functions); (err == nil) != commands ||
			grant.checkTrigger(schedule, functions) != nil {
			t.Errorf("with commands %t: %v", commands, err)
		}
	}
}
