package platform

import "testing"

func TestParseLoad(t *testing.T) {
	for body, want := range map[string]float64{
		"42.5\n": 42.5, "0": 0, `{"status":"success","data":{"resultType":"vector","result":[{"metric":{},"value":[1.5,"71"]}]}}`: 71,
		"": -1, "NaN": -1, "-3": -1, "busy": -1, `{"data":{"result":[]}}`: -1, `{"data":{"result":[{"value":[1,"1"]},{"value":[1,"99"]}]}}`: -1,
	} {
		if got, ok := parseLoad([]byte(body)); ok != (want >= 0) || ok && got != want {
			t.Errorf("%q gave %v, %t", body, got, ok)
		}
	}
}
