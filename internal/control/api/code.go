package api

import (
	"context"
	"io"
	"net/http"
	"time"

	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/wire"
)

func addCodeRoutes(api *http.ServeMux, plane Plane) {
	api.Handle("POST /v1/code/lacking", posted(plane.LackingCode))
	api.HandleFunc("PUT /v1/code/{digest}", func(w http.ResponseWriter, r *http.Request) {
		body := patientBody{r.Body, http.NewResponseController(w)}
		answer(func(*http.Request) (any, error) {
			err := plane.PutCode(r.PathValue("digest"), body)
			// A client that is still sending would see a broken connection in place of the reason.
			_, _ = io.Copy(io.Discard, io.LimitReader(body, maxRequest))
			return struct{}{}, err
		}).ServeHTTP(w, r)
	})
	api.HandleFunc("GET /v1/code/{digest}", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), admin.RequestTimeout)
		defer cancel()
		content, err := plane.OpenCode(ctx, r.URL.Query().Get("manifest"), r.PathValue("digest"))
		if err != nil {
			status, code := classify(err)
			refuse(w, status, code, err.Error())
			return
		}
		defer content.Close()
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		// The client checks the digest, and so notices a copy that broke off.
		_, _ = io.Copy(w, content)
	})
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
