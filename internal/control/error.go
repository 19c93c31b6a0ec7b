package control

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// Kind is the sort of refusal. Its value is the HTTP status that says the same.
type Kind int

// The kinds of [Error].
const (
	Unauthenticated Kind = http.StatusUnauthorized
	Forbidden       Kind = http.StatusForbidden
	NotFound        Kind = http.StatusNotFound
	Conflict        Kind = http.StatusConflict
	Stale           Kind = http.StatusPreconditionFailed
	Invalid         Kind = http.StatusUnprocessableEntity
	Busy            Kind = http.StatusTooManyRequests
	Unavailable     Kind = http.StatusServiceUnavailable
)

// Error is a refusal that is fit to show. Any other error from this package is a fault, to be logged.
type Error struct {
	Kind    Kind
	Message string
	// Field is the input at fault, as REST spells it.
	Field string
	// Problems are the faults of a policy document.
	Problems policy.Problems
	// SignOnTo is the slug of the organisation whose provider would let the caller in.
	SignOnTo string
}

func (e *Error) Error() string { return e.Message }

var errNotFound = &Error{Kind: NotFound, Message: "There is no such thing here. It may have been deleted, or not be yours to see: check the address, and which account you are using."}

func refuse(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func invalid(field, format string, args ...any) *Error {
	return &Error{Kind: Invalid, Field: field, Message: fmt.Sprintf(format, args...)}
}

// invalidBecause passes on a lower package's reason as a sentence.
func invalidBecause(field string, cause error) *Error {
	reason := strings.TrimSuffix(cause.Error(), ".")
	first, size := utf8.DecodeRuneInString(reason)
	return invalid(field, "%c%s.", unicode.ToUpper(first), reason[size:])
}

// nameTaken explains a duplicate, and leaves any other error as it is.
func nameTaken(err error, what, name string) error {
	if errors.Is(err, store.ErrDuplicate) {
		return &Error{Kind: Conflict, Field: "name", Message: fmt.Sprintf("There is already %s named %q.", what, name)}
	}
	return err
}

// explain turns the store's failures into refusals.
func explain(err error) error {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return errNotFound
	case errors.Is(err, store.ErrDuplicate):
		return refuse(Conflict, "That exists already.")
	case errors.Is(err, store.ErrBadCursor):
		return invalidBecause("cursor", store.ErrBadCursor)
	case errors.Is(err, store.ErrBadText):
		return invalidBecause("", store.ErrBadText)
	}
	return err
}

// notFoundField says which field names something that the server lacks, and leaves any other error as it is.
func notFoundField(field, what string, err error) error {
	if errors.Is(explain(err), errNotFound) {
		return &Error{Kind: NotFound, Field: field, Message: "This server has no such " + what + "."}
	}
	return err
}

// NotAdmitted explains an error of [fair.Reply.Admit].
func NotAdmitted(err error) *Error {
	refusal := invalidBecause("", err)
	if refusal.Kind = Busy; !errors.Is(err, fair.ErrBusy) && !errors.Is(err, fair.ErrNoRoom) {
		return refuse(http.StatusBadRequest, "The request's body could not be read.")
	}
	return refusal
}
