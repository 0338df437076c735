package server

import (
	"bytes"
	"encoding/json"
	"slices"

	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

// reportReader decodes one member's reports. Nearly all differ from the last only in their load, which comes at their
// end, so it decodes the rest only when that text has changed.
type reportReader struct {
	// report is the latest. onlyLoad says that all its other fields are those of the one before.
	report   *link.Report
	onlyLoad bool
	// head is the text of those other fields, without the closing brace. It is nil if they could not be set apart.
	head []byte
}

func (r *reportReader) decode(text []byte) error {
	if tail, sameHead := bytes.CutPrefix(text, r.head); sameHead && r.head != nil {
		if load, isLoad := decodeLoad(tail); isLoad {
			next := *r.report
			next.Load = load.Load
			next.Waiting = load.Waiting
			next.Queue = load.Queue
			r.report = &next
			r.onlyLoad = true
			return nil
		}
	}
	*r = reportReader{report: &link.Report{}}
	head, tail := splitAtLoad(text)
	if load, isLoad := decodeLoad(tail); isLoad && decodeHead(head, r.report) {
		r.head = bytes.Clone(head)
		r.report.Load = load.Load
		r.report.Waiting = load.Waiting
		r.report.Queue = load.Queue
		return nil
	}
	r.report = &link.Report{}
	return json.Unmarshal(text, r.report)
}

// splitAtLoad only guesses, since a nested object may have such a key too. The head then does not decode.
func splitAtLoad(text []byte) (head, tail []byte) {
	for _, key := range []string{`,"load":`, `,"waiting":`, `,"queue":`} {
		if i := bytes.LastIndex(text, []byte(key)); i >= 0 {
			return text[:i], text[i:]
		}
	}
	end := max(len(text)-1, 0)
	return text[:end], text[end:]
}

func decodeHead(head []byte, into *link.Report) bool {
	err := json.Unmarshal(slices.Concat(head, []byte("}")), into)
	return err == nil && into.Load == nil && into.Waiting == 0 && into.Queue == nil && into.Answers == nil
}

// reportedLoad has the fields of a link.Report that SameButForLoad ignores.
type reportedLoad struct {
	Load    *spec.Load        `json:"load"`
	Waiting int               `json:"waiting"`
	Queue   *spec.QueueStatus `json:"queue"`
}

// decodeLoad reports false if the end of a report has anything else.
func decodeLoad(tail []byte) (load reportedLoad, isLoad bool) {
	fields, hasFields := bytes.CutPrefix(tail, []byte(`,"`))
	if !hasFields {
		return load, string(tail) == "}"
	}
	object := slices.Concat([]byte(`{"`), fields)
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&load)
	return load, err == nil && decoder.InputOffset() == int64(len(object))
}
