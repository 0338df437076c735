package wire

import (
	"reflect"
	"testing"
	"time"

	"golang.org/x/net/http/httpguts"
)

func TestOfferSurvivesAnyLabel(t *testing.T) {
	want := Offer{
		Worker:        "a&calls=1 é%",
		Controller:    "c\r\n",
		CapacityUsed:  12.5,
		MaxConcurrent: 3,
		MaxLatency:    0.5,
		Affinity:      []string{"a b", "!c&"},
		Want:          WantSoon,
		OneCall:       true,
		MemoryParts:   2,
		MayWait:       true,
		Spilled:       true,
	}
	cited, err := ParseOffer(CiteRule(want, 2), JoinRules([]string{"calls=7", EncodeRule(want), "cpu=1"}))
	if err != nil || !reflect.DeepEqual(cited, want) {
		t.Errorf("%q gave %+v, %v", CiteRule(want, 2), cited, err)
	}
	got, err := ParseOffer(want.String(), "calls=7")
	if err != nil || !reflect.DeepEqual(got, want) || !httpguts.ValidHeaderFieldValue(want.String()) {
		t.Errorf("%q gave %+v, %v", want.String(), got, err)
	}
}

func TestOfferThatCannotBeCheckedIsAnError(t *testing.T) {
	for _, text := range []string{
		"", "calls=1", "worker=a&newer=1", "worker=a&calls=0", "worker=a&calls=x", "worker=a&cpu=NaN", "worker=a&cpu=101", "worker=%",
		"worker=a&rule=0", "worker=a&rule=2", "worker=a&rule=3", "worker=a&rule=4", "worker=a&rule=5", "worker=a&rule=6",
	} {
		if offer, err := ParseOffer(text, "calls=1;;wait;rule=1;newer=1"); err == nil {
			t.Errorf("%q gave %+v", text, offer)
		}
	}
}

func FuzzParseOffer(f *testing.F) {
	f.Add("worker=a%26b&via=c&cpu=50&calls=5&one&parts=2&wait&spilled", "")
	f.Add("worker=a&rule=2", "calls=1;cpu=5&with=%21t")
	f.Fuzz(func(t *testing.T, text, rules string) {
		if offer, err := ParseOffer(text, rules); err == nil {
			if again, err := ParseOffer(offer.String(), ""); err != nil || again.String() != offer.String() {
				t.Errorf("%+v became %+v: %v", offer, again, err)
			}
		}
		if why := Why(text, text); !httpguts.ValidHeaderFieldValue(why) {
			t.Errorf("%q is no header", why)
		}
	})
}

func TestSplitTarget(t *testing.T) {
	for target, want := range map[string][2]string{
		"/function/f": {"f", "/"}, "/function/f?a=/b": {"f", "/?a=/b"}, "/function/f//x?y": {"f", "//x?y"},
		"/function/": {}, "/function//f": {}, "/functions/f": {},
	} {
		if name, rest, ok := SplitTarget(target); ok != (want[0] != "") || ok && [2]string{name, rest} != want {
			t.Errorf("%s gave %q, %q, %t", target, name, rest, ok)
		}
	}
}

func TestElapsedLeavesOutUploads(t *testing.T) {
	if got := Elapsed("500/400", "30/-, 7/0", "-/-", "1/9"); got != 137*time.Millisecond {
		t.Error(got)
	}
}
