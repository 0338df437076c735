package callstore

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Body is in its record or, if it is large, in the object store. A record is written several times.
type Body struct {
	Size   int64  `json:"size"`
	Inline []byte `json:"inline,omitempty"`
	Object string `json:"object,omitempty"`
}

const mostInline = 64 << 10

// PutBody stores what a call's record is about to refer to. It holds little of it in memory.
func (s *Store) PutBody(ctx context.Context, key string, content io.Reader) (Body, error) {
	start, err := io.ReadAll(io.LimitReader(content, mostInline+1))
	if err != nil || len(start) <= mostInline {
		return Body{Size: int64(len(start)), Inline: start}, err
	}
	// Without a deadline, the library gives the whole of it five seconds.
	ctx, cancel := context.WithTimeout(ctx, spareBodiesFor/2)
	defer cancel()
	name := key + "." + rand.Text()[:8]
	info, err := s.objects.Put(ctx, jetstream.ObjectMeta{Name: name}, io.MultiReader(bytes.NewReader(start), content))
	if err != nil {
		return Body{}, err
	}
	return Body{Size: int64(info.Size), Object: name}, nil
}

// OpenBody returns a reader that fails at its end if the body has been damaged.
func (s *Store) OpenBody(ctx context.Context, body Body) (io.ReadCloser, error) {
	if body.Object == "" {
		return io.NopCloser(bytes.NewReader(body.Inline)), nil
	}
	ctx, cancel := context.WithTimeout(ctx, spareBodiesFor/2)
	content, err := s.objects.Get(ctx, body.Object)
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		err = ErrNotFound
	}
	if err != nil {
		cancel()
		return nil, err
	}
	return openBody{content, cancel}, nil
}

type openBody struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b openBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

// DropBody removes one that no record refers to. If that fails, CollectBodies does it later.
func (s *Store) DropBody(ctx context.Context, body Body) {
	if body.Object == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if s.objects.Delete(ctx, body.Object) != nil {
		return
	}
	// The object store would keep a note of its removal for ever.
	if objects, err := s.js.Stream(ctx, "OBJ_"+s.name); err == nil {
		subject := "$O." + s.name + ".M." + base64.URLEncoding.EncodeToString([]byte(body.Object))
		_ = objects.Purge(ctx, jetstream.WithPurgeSubject(subject))
	}
}

// spareBodiesFor is longer than the time from storing a body to storing its record.
const spareBodiesFor = 20 * time.Minute

// CollectBodies removes those of calls that have gone.
func (s *Store) CollectBodies(ctx context.Context) {
	objects, _ := s.objects.List(ctx)
	for _, object := range objects {
		if time.Since(object.ModTime) < spareBodiesFor {
			continue
		}
		key, _, _ := strings.Cut(object.Name, ".")
		r, err := s.Get(ctx, key)
		uses := func(m *Message) bool { return m != nil && m.Body.Object == object.Name }
		if errors.Is(err, ErrNotFound) || err == nil && !uses(r.Request) && !uses(r.Reply) {
			s.DropBody(ctx, Body{Object: object.Name})
		}
	}
}
