package semq

// #include <tercet.h>
import "C"

import (
	"runtime"
	"slices"
	"unsafe"
)

// Diff is what differs between two states. Its lists are in id order, and are copies for you to
// read: changing them changes no verdict.
type Diff struct {
	Config          Config
	IDKind          IDKind
	ReferenceID     Digest
	CandidateID     Digest
	Added           IDs      // Only in the candidate.
	Removed         IDs      // Only in the reference.
	Changed         IDs      // In both, with different rows.
	Hamming         []uint32 // For each of Changed, how many units differ.
	Unchanged       uint64
	ManifestChanges map[string]ManifestChange

	handle  *handle
	summary string
}

// ManifestChange is a key's value in the reference and in the candidate; nil where it is absent.
type ManifestChange struct{ Before, After *string }

// UnitChange is a unit of a row whose symbol differs.
type UnitChange struct {
	Unit                 uint32
	Reference, Candidate uint8
}

func cDiff(p unsafe.Pointer) *C.semq_diff_t { return (*C.semq_diff_t)(p) }

func (d *Diff) native() *handle {
	if d == nil {
		return nil
	}
	return d.handle
}

func optionalString(text C.tercet_text_t) *string {
	if text.data == nil {
		return nil
	}
	value := goString(text)
	return &value
}

// Diff compares this state with a candidate of the same config and id kind.
func (e *Encoding) Diff(candidate *Encoding) (*Diff, error) {
	var diff *C.semq_diff_t
	err := using(func(p []unsafe.Pointer, f failure) status {
		return C.semq_encoding_diff(cEncoding(p[0]), cEncoding(p[1]), &diff, f)
	}, e.native(), candidate.native())
	if err != nil {
		return nil, err
	}
	info := C.semq_diff_info(diff)
	d := &Diff{
		Config:          goConfig(info.config),
		IDKind:          IDKind(info.changed.kind),
		ReferenceID:     goDigest(info.reference_id),
		CandidateID:     goDigest(info.candidate_id),
		Added:           goIDs(info.added),
		Removed:         goIDs(info.removed),
		Changed:         goIDs(info.changed),
		Hamming:         slices.Clone(view[uint32](info.hamming, info.changed.count)),
		Unchanged:       uint64(info.n_unchanged),
		ManifestChanges: map[string]ManifestChange{},
	}
	for _, change := range unsafe.Slice(info.manifest_changes, info.manifest_change_count) {
		d.ManifestChanges[goString(change.key)] = ManifestChange{optionalString(change.before), optionalString(change.after)}
	}
	d.handle = newHandle(unsafe.Pointer(diff), func(p unsafe.Pointer) { C.semq_diff_free(cDiff(p)) })
	summary, err := bytesFrom(func(p []unsafe.Pointer, out *C.tercet_buffer_t, f failure) status {
		return C.semq_diff_summary(cDiff(p[0]), out, f)
	}, d.handle)
	d.summary = string(summary)
	return d, err
}

// Units returns the units that moved in the row of id, which both states must have.
func (d *Diff) Units(id ID) ([]UnitChange, error) {
	if id == nil {
		return nil, errNilID
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	var units []C.semq_unit_t
	var count C.size_t
	err := using(func(p []unsafe.Pointer, f failure) status {
		units = make([]C.semq_unit_t, d.Config.Dim)
		return C.semq_diff_units(cDiff(p[0]), id.native(&pinner), unsafe.SliceData(units), length(units), &count, f)
	}, d.native())
	if err != nil {
		return nil, err
	}
	changes := make([]UnitChange, count)
	for i, unit := range units[:count] {
		changes[i] = UnitChange{uint32(unit.unit), uint8(unit.reference), uint8(unit.candidate)}
	}
	return changes, nil
}

// MarshalJSON returns the diff in SEMQ's report schema.
func (d *Diff) MarshalJSON() ([]byte, error) {
	return bytesFrom(func(p []unsafe.Pointer, out *C.tercet_buffer_t, f failure) status {
		return C.semq_diff_json(cDiff(p[0]), out, f)
	}, d.native())
}

// String describes the diff in one line.
func (d *Diff) String() string { return d.summary }

// Close lets go of both states' rows once calls in progress end. The fields stay valid.
func (d *Diff) Close() error { return d.native().close() }
