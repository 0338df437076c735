package store

import (
	"errors"
	"strings"
	"testing"
)

type (
	olderDocument struct {
		Name string `json:"name"`
	}
	newerDocument struct {
		Name   string `json:"name"`
		Sticky string `json:"sticky,omitempty" feature:"sticky"`
	}
)

func TestOnlyADocumentThatUsesAFeatureIsInFormat2(t *testing.T) {
	for want, value := range map[string]newerDocument{
		`{"format":1,"data":{"name":"n"}}`:                                    {Name: "n"},
		`{"format":2,"features":["sticky"],"data":{"name":"n","sticky":"s"}}`: {Name: "n", Sticky: "s"},
	} {
		data, err := Encode(value)
		if err != nil || string(data) != want {
			t.Errorf("got %s, %v", data, err)
		}
		var read newerDocument
		if err := Decode(data, &read); err != nil || read != value {
			t.Errorf("%s was read as %+v, %v", data, read, err)
		}
	}
}

func TestNothingIsReadInPart(t *testing.T) {
	for data, want := range map[string]struct {
		says  string
		newer bool
	}{
		`{"format":2,"features":["sticky"],"data":{"name":"n","sticky":"s"}}`: {`["sticky"]`, true},
		`{"format":1,"data":{"name":"n","sticky":"s"}}`:                       {`unknown field "sticky"`, true},
		`{"format":3,"data":{"name":"n"}}`:                                    {"in format 3", true},
		`{"format":1,"data":{"name":7}}`:                                      {"cannot unmarshal number", false},
		`{"data":{"name":"n"}}`:                                               {"states no format", false},
		`{"format":1`:                                                         {"not a Tappet document", false},
	} {
		err := Decode([]byte(data), new(olderDocument))
		if err == nil || !strings.Contains(err.Error(), want.says) || errors.Is(err, ErrNewerFormat) != want.newer {
			t.Errorf("%s: %v", data, err)
		}
	}
}
