package api

import (
	"errors"
	"net/http"

	"tappet/internal/protocol/admin"
	"tappet/internal/store"
)

// statusError is an error with the status and the code that a client gets for it.
type statusError struct {
	error
	status int
	code   string
}

func (e statusError) Unwrap() error { return e.error }

// Invalid marks an error as the request's fault.
func Invalid(err error) error { return statusError{err, http.StatusBadRequest, "invalid"} }

// Forbidden marks an error as that of a token which may not do this.
func Forbidden(err error) error { return statusError{err, http.StatusForbidden, "forbidden"} }

func unauthorized(err error) error { return statusError{err, http.StatusUnauthorized, "unauthorized"} }

// CannotStart marks an error as that of a new revision which has failed its check.
func CannotStart(err error) error {
	return statusError{err, http.StatusUnprocessableEntity, "cannot_start"}
}

// NotReady marks an error as one that passes once the control plane has heard from its sources.
func NotReady(err error) error { return statusError{err, http.StatusServiceUnavailable, "not_ready"} }

// StoreFailed marks an error as the store's. It returns nil for nil.
func StoreFailed(err error) error {
	if err == nil {
		return nil
	}
	return statusError{err, http.StatusServiceUnavailable, "store_failed"}
}

func classify(err error) (status int, code string) {
	marked, isMarked := errors.AsType[statusError](err)
	switch {
	case errors.Is(err, store.ErrConflict):
		return http.StatusConflict, "conflict"
	case errors.Is(err, store.ErrNoVersion):
		return http.StatusNotFound, "no_version"
	case errors.As(err, new(admin.PendingError)):
		return http.StatusServiceUnavailable, admin.PendingCode
	case errors.As(err, new(admin.HazardError)):
		return http.StatusConflict, admin.HazardCode
	case isMarked:
		return marked.status, marked.code
	}
	return http.StatusInternalServerError, "internal"
}
