package semq

// #include <tercet.h>
import "C"

import (
	"bytes"
	"io"
	"maps"
	"runtime"
	"unsafe"
)

// Encoding is a state: sorted ids, one packed row for each, a manifest and two digests.
// It never changes, and methods return copies.
type Encoding struct {
	handle        *handle
	config        Config
	idKind        IDKind
	count         int
	rowBytes      C.size_t
	manifest      Manifest
	contentDigest Digest
	stateID       Digest
}

func cEncoding(p unsafe.Pointer) *C.semq_encoding_t { return (*C.semq_encoding_t)(p) }

func (e *Encoding) native() *handle {
	if e == nil {
		return nil
	}
	return e.handle
}

func makeEncoding(function func([]unsafe.Pointer, **C.semq_encoding_t, failure) status, handles ...*handle) (*Encoding, error) {
	var state *C.semq_encoding_t
	if err := using(func(p []unsafe.Pointer, f failure) status { return function(p, &state, f) }, handles...); err != nil {
		return nil, err
	}
	info := C.semq_encoding_info(state)
	manifest := make(Manifest, info.pairs)
	for _, pair := range unsafe.Slice(info.manifest, info.pairs) {
		manifest[goString(pair.key)] = goString(pair.value)
	}
	return &Encoding{
		handle:        newHandle(unsafe.Pointer(state), func(p unsafe.Pointer) { C.semq_encoding_free(cEncoding(p)) }),
		config:        goConfig(info.config),
		idKind:        IDKind(info.id_kind),
		count:         int(info.count),
		rowBytes:      info.bytes_per_vector,
		manifest:      manifest,
		contentDigest: goDigest(info.content_digest),
		stateID:       goDigest(info.state_id),
	}, nil
}

// NewEncoding builds a state from packed rows, one for each id, in any order.
func NewEncoding(config Config, rows []byte, ids IDs, manifest Manifest) (*Encoding, error) {
	if ids == nil {
		return nil, errNilID
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pairs, count := manifest.native(&pinner)
	return makeEncoding(func(_ []unsafe.Pointer, out **C.semq_encoding_t, f failure) status {
		return C.semq_encoding_new(config.native(), start[C.uint8_t](rows), length(rows), ids.native(&pinner), pairs, count, out, f)
	})
}

// Load copies and verifies the bytes of a .semq file.
func Load(file []byte) (*Encoding, error) {
	return makeEncoding(func(_ []unsafe.Pointer, out **C.semq_encoding_t, f failure) status {
		return C.semq_encoding_load(start[C.uint8_t](file), length(file), out, f)
	})
}

// Concat joins this state with others that have its config, id kind and manifest, and no id in
// common. An error's Field is the part at fault, where this state is 0.
func (e *Encoding) Concat(others ...*Encoding) (*Encoding, error) {
	handles := []*handle{e.native()}
	for _, other := range others {
		handles = append(handles, other.native())
	}
	return makeEncoding(func(p []unsafe.Pointer, out **C.semq_encoding_t, f failure) status {
		return C.semq_encoding_concat(start[*C.semq_encoding_t](p), length(p), out, f)
	}, handles...)
}

// MarshalBinary returns the bytes of the .semq file.
func (e *Encoding) MarshalBinary() ([]byte, error) {
	return bytesFrom(func(p []unsafe.Pointer, out *C.tercet_buffer_t, f failure) status {
		return C.semq_encoding_save(cEncoding(p[0]), out, f)
	}, e.native())
}

// WriteTo writes the .semq file.
func (e *Encoding) WriteTo(w io.Writer) (int64, error) {
	file, err := e.MarshalBinary()
	if err != nil {
		return 0, err
	}
	return bytes.NewReader(file).WriteTo(w)
}

// Config returns how the rows were encoded.
func (e *Encoding) Config() Config { return e.config }

// IDKind returns the type of the ids.
func (e *Encoding) IDKind() IDKind { return e.idKind }

// Len returns the number of rows.
func (e *Encoding) Len() int { return e.count }

// Manifest returns what the state's maker recorded.
func (e *Encoding) Manifest() Manifest { return maps.Clone(e.manifest) }

// ContentDigest identifies the config, ids and rows.
func (e *Encoding) ContentDigest() Digest { return e.contentDigest }

// StateID identifies the content and the manifest. States with the same one are equal.
func (e *Encoding) StateID() Digest { return e.stateID }

// IDs returns the ids, in ascending order.
func (e *Encoding) IDs() (ids IDs, err error) {
	err = using(func(p []unsafe.Pointer, _ failure) status {
		ids = goIDs(C.semq_encoding_ids(cEncoding(p[0])))
		return C.TERCET_OK
	}, e.native())
	return ids, err
}

// Rows returns the packed rows, one after another in id order.
func (e *Encoding) Rows() (rows []byte, err error) {
	err = using(func(p []unsafe.Pointer, _ failure) status {
		info := C.semq_encoding_info(cEncoding(p[0]))
		rows = bytes.Clone(view[byte](info.rows, info.count*e.rowBytes))
		return C.TERCET_OK
	}, e.native())
	return rows, err
}

// Row returns the packed row of id, or nil if the state has none.
func (e *Encoding) Row(id ID) (row []byte, err error) {
	if id == nil {
		return nil, errNilID
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	err = using(func(p []unsafe.Pointer, f failure) status {
		var found *C.uint8_t
		outcome := C.semq_encoding_get(cEncoding(p[0]), id.native(&pinner), &found, f)
		if found != nil {
			row = bytes.Clone(view[byte](found, e.rowBytes))
		}
		return outcome
	}, e.native())
	return row, err
}

// Close frees the ids and rows once calls in progress end. Diffs made from the state stay valid.
func (e *Encoding) Close() error { return e.native().close() }
