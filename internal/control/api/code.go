package api

import (
	"context"
	"io"
	"net/http"
	"time"

	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/wire"
)

func codeRoutes(plane Plane) []Route {
	put := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := patientBody{r.Body, http.NewResponseController(w)}
		Answer(func(*http.Request) (any, error) {
			err := plane.PutCode(r.PathValue("digest"), body)
			// A client that is still sending would see a broken connection in place of the reason.
			_, _ = io.Copy(io.Discard, io.LimitReader(body, maxRequest))
			return struct{}{}, err
		}).ServeHTTP(w, r)
	})
	get := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), admin.RequestTimeout)
		defer cancel()
		content, err := plane.OpenCode(ctx, r.URL.Query().Get("manifest"), r.PathValue("digest"))
		if err != nil {
			refuse(w, err)
			return
		}
		defer content.Close()
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		// The client checks the digest, and so notices a copy that broke off.
		_, _ = io.Copy(w, content)
	})
	return []Route{
		{"POST /v1/code/lacking", toDeploy, Posted(plane.LackingCode)},
		{"PUT /v1/code/{digest}", toDeploy, put},
		{"GET /v1/code/{digest}", toAdmin, get},
	}
}

// patientBody limits the pauses in an upload, and not its whole time.
type patientBody struct {
	io.Reader
	connection *http.ResponseController
}

func (b patientBody) Read(data []byte) (int, error) {
	_ = b.connection.SetReadDeadline(time.Now().Add(wire.BodyTimeout))
	return b.Reader.Read(data)
}
