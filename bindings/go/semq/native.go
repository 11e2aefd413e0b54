package semq

// #include <tercet.h>
import "C"

import (
	"bytes"
	"runtime"
	"sync/atomic"
	"unsafe"
)

type (
	status  = C.tercet_status_t
	failure = **C.tercet_error_t
)

// resource counts the users of a C object, so that closing it during a call frees it only after.
type resource struct {
	pointer unsafe.Pointer
	free    func(unsafe.Pointer)
	users   atomic.Int64
	closed  atomic.Bool
}

func (r *resource) close() {
	if !r.closed.Swap(true) {
		r.release()
	}
}

func (r *resource) release() {
	if r.users.Add(-1) == 0 {
		r.free(r.pointer)
	}
}

// handle closes its resource when it becomes unreachable.
type handle struct{ resource *resource }

func newHandle(pointer unsafe.Pointer, free func(unsafe.Pointer)) *handle {
	h := &handle{&resource{pointer: pointer, free: free}}
	h.resource.users.Store(1)
	runtime.AddCleanup(h, (*resource).close, h.resource)
	return h
}

func (h *handle) close() error {
	if h != nil {
		h.resource.close()
	}
	return nil
}

func (h *handle) acquire() (*resource, error) {
	if h == nil {
		return nil, newError(ErrInvalidInput, "a value is nil, or was not made by this package")
	}
	defer runtime.KeepAlive(h)
	for r := h.resource; ; {
		users := r.users.Load()
		if users == 0 || r.closed.Load() {
			return nil, newError(ErrClosed, "a value was used after Close")
		}
		if r.users.CompareAndSwap(users, users+1) {
			return r, nil
		}
	}
}

// using is [call] with the C objects behind handles, which stay alive meanwhile.
func using(function func([]unsafe.Pointer, failure) status, handles ...*handle) error {
	pointers := make([]unsafe.Pointer, len(handles))
	for i, h := range handles {
		r, err := h.acquire()
		if err != nil {
			return err
		}
		defer r.release()
		pointers[i] = r.pointer
	}
	return call(func(f failure) status { return function(pointers, f) })
}

// bytesFrom copies and frees the buffer that a C function fills.
func bytesFrom(function func([]unsafe.Pointer, *C.tercet_buffer_t, failure) status, handles ...*handle) ([]byte, error) {
	var buffer C.tercet_buffer_t
	defer C.tercet_buffer_free(&buffer)
	err := using(func(p []unsafe.Pointer, f failure) status { return function(p, &buffer, f) }, handles...)
	return bytes.Clone(view[byte](buffer.data, buffer.len)), err
}

// view sees a C array as a slice of a Go type with the same layout.
func view[T, Native any](start *Native, count C.size_t) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(start)), count)
}

// start is the inverse of [view].
func start[Native, T any](values []T) *Native {
	return (*Native)(unsafe.Pointer(unsafe.SliceData(values)))
}

func length[T any](values []T) C.size_t { return C.size_t(len(values)) }

func goString(text C.tercet_text_t) string { return string(view[byte](text.data, text.len)) }

// cTexts copies strings into one pinned block, since pinning each would be slower.
func cTexts(strings []string, pinner *runtime.Pinner) []C.tercet_text_t {
	size := 1
	for _, text := range strings {
		size += len(text)
	}
	block := make([]byte, size)
	pinner.Pin(&block[0])
	texts := make([]C.tercet_text_t, len(strings))
	for i, text := range strings {
		texts[i] = C.tercet_text_t{data: start[C.char](block), len: C.size_t(len(text))}
		block = block[copy(block, text):]
	}
	return texts
}
