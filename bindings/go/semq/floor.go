package semq

// #include <tercet.h>
import "C"

import "unsafe"

// Floor is how far rebuilds that changed nothing on purpose ("nulls") strayed from one reference.
type Floor struct {
	handle *handle
	info   C.semq_floor_info_t
}

// Limits are a floor's numbers.
type Limits struct {
	Nulls       uint64 // How many nulls were measured.
	ChangedRows uint64 // Over TotalRows, the largest share of rows that may change.
	TotalRows   uint64
	Hamming     uint64 // The limit on the 99th percentile of the changed rows' distances.
}

// GateOptions choose checks beyond the five that always apply.
type GateOptions struct {
	PerRow bool // No single row may move further than any row of a null did.
}

func (o GateOptions) native() C.semq_check_t {
	if o.PerRow {
		return C.SEMQ_CHECK_PER_ROW
	}
	return 0
}

func cFloor(p unsafe.Pointer) *C.semq_floor_t { return (*C.semq_floor_t)(p) }

func (f *Floor) native() *handle {
	if f == nil {
		return nil
	}
	return f.handle
}

func makeFloor(function func([]unsafe.Pointer, **C.semq_floor_t, failure) status, handles ...*handle) (*Floor, error) {
	var floor *C.semq_floor_t
	if err := using(func(p []unsafe.Pointer, f failure) status { return function(p, &floor, f) }, handles...); err != nil {
		return nil, err
	}
	info := C.semq_floor_info(floor)
	return &Floor{newHandle(unsafe.Pointer(floor), func(p unsafe.Pointer) { C.semq_floor_free(cFloor(p)) }), info}, nil
}

// NewFloor builds a floor without per-row data.
func NewFloor(config Config, kind IDKind, referenceID Digest, limits Limits) (*Floor, error) {
	return makeFloor(func(_ []unsafe.Pointer, out **C.semq_floor_t, f failure) status {
		return C.semq_floor_new(config.native(), C.uint32_t(kind), start[C.uint8_t](referenceID[:]),
			C.uint64_t(limits.Nulls), C.uint64_t(limits.ChangedRows), C.uint64_t(limits.TotalRows), C.uint64_t(limits.Hamming), out, f)
	})
}

// MeasureFloor takes the diffs of one reference with its nulls. An error's Field is the null at fault.
func MeasureFloor(nulls []*Diff) (*Floor, error) { return MeasureFloorFor(nulls, GateOptions{}) }

// MeasureFloorFor is [MeasureFloor], and also records the data that the options' checks need.
func MeasureFloorFor(nulls []*Diff, options GateOptions) (*Floor, error) {
	handles := make([]*handle, len(nulls))
	for i, null := range nulls {
		handles[i] = null.native()
	}
	return makeFloor(func(p []unsafe.Pointer, out **C.semq_floor_t, f failure) status {
		return C.semq_floor_measure_for(start[*C.semq_diff_t](p), length(p), options.native(), out, f)
	}, handles...)
}

// LoadFloor reads a floor's JSON form.
func LoadFloor(json []byte) (*Floor, error) {
	return makeFloor(func(_ []unsafe.Pointer, out **C.semq_floor_t, f failure) status {
		return C.semq_floor_load(start[C.uint8_t](json), length(json), out, f)
	})
}

// UnmarshalJSON is [LoadFloor] for a floor within another document.
func (f *Floor) UnmarshalJSON(json []byte) error {
	loaded, err := LoadFloor(json)
	if err == nil {
		*f = *loaded
	}
	return err
}

// MarshalJSON returns the JSON form, byte for byte as SEMQ writes it.
func (f Floor) MarshalJSON() ([]byte, error) {
	return bytesFrom(func(p []unsafe.Pointer, out *C.tercet_buffer_t, f failure) status {
		return C.semq_floor_save(cFloor(p[0]), out, f)
	}, f.handle)
}

// Config returns the config that the floor was measured with.
func (f *Floor) Config() Config { return goConfig(f.info.config) }

// IDKind returns the id kind that the floor was measured with.
func (f *Floor) IDKind() IDKind { return IDKind(f.info.id_kind) }

// ReferenceID returns the state id of the reference that the floor was measured against.
func (f *Floor) ReferenceID() Digest { return goDigest(f.info.reference_id) }

// Limits returns the floor's numbers.
func (f *Floor) Limits() Limits {
	return Limits{uint64(f.info.nulls), uint64(f.info.changed_rows), uint64(f.info.total_rows), uint64(f.info.hamming)}
}

// MaxHamming returns the limit on any one row's distance, or nil without per-row data.
func (f *Floor) MaxHamming() *uint64 { return optionalNumber(uint64(f.info.max_hamming)) }

// DistinctNulls returns how many different contents the nulls had, or nil without per-row data.
func (f *Floor) DistinctNulls() *uint64 { return optionalNumber(uint64(f.info.distinct_nulls)) }

func optionalNumber(number uint64) *uint64 {
	if number == C.SEMQ_NONE {
		return nil
	}
	return &number
}
