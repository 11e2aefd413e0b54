package semq

// #include <tercet.h>
import "C"

import (
	"runtime"
	"unsafe"
)

// Codec turns float32 vectors into an [Encoding] and back.
type Codec struct {
	handle *handle
	config Config
	layout Layout
}

// NewCodec checks config and makes its codec.
func NewCodec(config Config) (*Codec, error) {
	layout, err := config.Layout()
	if err != nil {
		return nil, err
	}
	var codec *C.semq_codec_t
	if err := call(func(f failure) status { return C.semq_codec_new(config.native(), &codec, f) }); err != nil {
		return nil, err
	}
	free := func(p unsafe.Pointer) { C.semq_codec_free((*C.semq_codec_t)(p)) }
	return &Codec{newHandle(unsafe.Pointer(codec), free), config, layout}, nil
}

// Config returns the codec's config.
func (c *Codec) Config() Config { return c.config }

// Encode takes one finite vector of unit length for each id, row after row, and does not copy
// them. The manifest may be nil.
func (c *Codec) Encode(vectors []float32, ids IDs, manifest Manifest) (*Encoding, error) {
	if ids == nil {
		return nil, errNilID
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pairs, count := manifest.native(&pinner)
	return makeEncoding(func(p []unsafe.Pointer, out **C.semq_encoding_t, f failure) status {
		return C.semq_codec_encode((*C.semq_codec_t)(p[0]), start[C.float](vectors), length(vectors), ids.native(&pinner), pairs, count, out, f)
	}, c.handle)
}

// Decode returns every unit's representative, Dim floats a row in id order. It is not normalised.
func (c *Codec) Decode(state *Encoding) (vectors []float32, err error) {
	err = using(func(p []unsafe.Pointer, f failure) status {
		vectors = make([]float32, c.rowsOf(state)*int(c.config.Dim))
		return C.semq_codec_decode((*C.semq_codec_t)(p[0]), cEncoding(p[1]), start[C.float](vectors), length(vectors), f)
	}, c.handle, state.native())
	if err != nil {
		return nil, err
	}
	return vectors, nil
}

// Unpack returns every unit's symbol, one a byte, in id order.
func (c *Codec) Unpack(state *Encoding) (symbols []byte, err error) {
	err = using(func(p []unsafe.Pointer, f failure) status {
		symbols = make([]byte, c.rowsOf(state)*c.layout.UnitsPerRow)
		return C.semq_codec_unpack((*C.semq_codec_t)(p[0]), cEncoding(p[1]), start[C.uint8_t](symbols), length(symbols), f)
	}, c.handle, state.native())
	if err != nil {
		return nil, err
	}
	return symbols, nil
}

// rowsOf makes no room for a state of another config, which the library is about to refuse.
func (c *Codec) rowsOf(state *Encoding) int {
	if state.config != c.config {
		return 0
	}
	return state.count
}
