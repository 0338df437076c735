package callstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/nats-io/nats.go"

	"tappet/internal/protocol/queued"
)

// Summary is the part of a call that is read without its bodies.
type Summary struct {
	queued.Call
	// Position is the sequence number of its first record, and 0 in that record itself.
	Position uint64 `json:"position,omitempty"`
	// Order is shared by the calls that run one after another.
	Order string `json:"order,omitempty"`
	// Owner is the process that wrote the record, and Nonce tells this write from any other.
	Owner string `json:"owner"`
	Nonce string `json:"nonce"`
	// Owes says that the call has ended, and that its follow-up or its callback is still to be made.
	Owes bool `json:"owes,omitempty"`
}

// IsSettled reports whether nothing is left to do for the call.
func (s *Summary) IsSettled() bool { return s.State.IsFinal() && !s.Owes }

// Record is all that is stored of a call.
type Record struct {
	Summary `json:"-"`
	Key     string `json:"-"`
	// Sequence is where the record is in the stream. It is 0 for a call that has not been stored.
	Sequence uint64 `json:"-"`

	// Caller names the key or the token's subject. It is empty where the gateway asked for neither.
	Caller string `json:"caller,omitempty"`
	// Pinned says that the tag was the function's pin, and not the caller's choice.
	Pinned bool `json:"pinned,omitempty"`
	// Request is dropped once the call has succeeded.
	Request *Message `json:"request,omitempty"`
	Reply   *Message `json:"reply,omitempty"`
	// FollowUp is the function that is owed a call.
	FollowUp      string `json:"follow_up,omitempty"`
	CallbackURL   string `json:"callback_url,omitempty"`
	CallbackTries int    `json:"callback_tries,omitempty"`
	// Retried counts an operator's retries, and ChangedBy is the attempt of the last retry or cancel.
	Retried   int    `json:"retried,omitempty"`
	ChangedBy string `json:"changed_by,omitempty"`
	// Failures counts the attempts since the last of those.
	Failures int `json:"failures,omitempty"`
}

// Message is a request or a reply.
type Message struct {
	Method string `json:"method,omitempty"`
	Host   string `json:"host,omitempty"`
	// Path is what follows the function's name, with the query.
	Path   string      `json:"path,omitempty"`
	Header http.Header `json:"header,omitempty"`
	Body   Body        `json:"body"`
}

// A record is one message: its format and its summary are headers, and the rest is its data. Both are JSON.
const (
	formatHeader  = "Tappet-Format"
	summaryHeader = "Tappet-Call"
	format        = 1
)

// ErrUnreadable is for a record that is damaged, or from a newer Tappet. It is left as it is.
var ErrUnreadable = errors.New("cannot be read")

func (r *Record) encode(subject string) (*nats.Msg, error) {
	summary, err := json.Marshal(&r.Summary)
	if err != nil {
		return nil, err
	}
	message := nats.NewMsg(subject)
	message.Header.Set(formatHeader, strconv.Itoa(format))
	message.Header.Set(summaryHeader, string(summary))
	message.Data, err = json.Marshal(r)
	return message, err
}

func decodeSummary(header nats.Header) (summary Summary, err error) {
	if stated := header.Get(formatHeader); stated != strconv.Itoa(format) {
		return summary, fmt.Errorf(
			"%w: it is in format %.10q, and this Tappet reads format %d",
			ErrUnreadable,
			stated,
			format,
		)
	}
	if err := json.Unmarshal([]byte(header.Get(summaryHeader)), &summary); err != nil {
		return summary, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return summary, nil
}

func decode(key string, sequence uint64, header nats.Header, data []byte) (_ *Record, err error) {
	r := &Record{Key: key, Sequence: sequence}
	if r.Summary, err = decodeSummary(header); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	if r.Position == 0 {
		r.Position = sequence
	}
	return r, nil
}
