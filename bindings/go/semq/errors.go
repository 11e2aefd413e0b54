package semq

// #include <tercet.h>
import "C"

import (
	"errors"
	"fmt"
)

// The classes of [Error], for [errors.Is].
var (
	ErrInvalidInput = errors.New("semq: invalid input")
	ErrIncompatible = errors.New("semq: incompatible values")
	ErrFormat       = errors.New("semq: malformed file")
	ErrIntegrity    = errors.New("semq: digest mismatch")
	ErrUnsupported  = errors.New("semq: unsupported rounding mode")
	ErrInternal     = errors.New("semq: internal fault")
	ErrClosed       = errors.New("semq: use after Close")
)

var classes = map[C.tercet_status_t]error{
	C.TERCET_INVALID_INPUT: ErrInvalidInput,
	C.TERCET_INCOMPATIBLE:  ErrIncompatible,
	C.TERCET_FORMAT:        ErrFormat,
	C.TERCET_INTEGRITY:     ErrIntegrity,
	C.TERCET_UNSUPPORTED:   ErrUnsupported,
}

// Error says why and where a call failed. A position that does not apply is -1.
type Error struct {
	Class   error  // One of the Err values.
	Message string // The place and the cause.
	Row     int64  // The row, in input order.
	Field   int64  // The coordinate, unit, config field, part, null, or manifest pair in key order.
	Section int64  // For ErrFormat, the file's malformed section.
	Which   string // For ErrIntegrity, the digest: "content" or "state".
}

func (e *Error) Error() string { return "semq: " + e.Message }

// Unwrap returns the class.
func (e *Error) Unwrap() error { return e.Class }

func newError(class error, format string, arguments ...any) *Error {
	return &Error{Class: class, Message: fmt.Sprintf(format, arguments...), Row: -1, Field: -1, Section: -1}
}

// call runs a C function that takes an error as its last argument.
func call(function func(**C.tercet_error_t) C.tercet_status_t) error {
	var failure *C.tercet_error_t
	status := function(&failure)
	if status == C.TERCET_OK {
		return nil
	}
	defer C.tercet_error_free(failure)
	class, known := classes[status]
	if !known {
		class = ErrInternal
	}
	err := newError(class, "%s", C.GoString(failure.message))
	// TERCET_NONE converts to -1.
	err.Row, err.Field = int64(failure.row), int64(failure.field)
	if class == ErrIntegrity {
		err.Which = [...]string{"content", "state"}[failure.section]
	} else {
		err.Section = int64(failure.section)
	}
	return err
}
