package semq

// #include <tercet.h>
import "C"

import (
	"encoding/json"
	"unsafe"
)

// Reason names a check that failed.
type Reason string

// The reasons, in the order that a verdict lists them.
const (
	NoCommonRows Reason = "no_common_rows"
	RemovedRows  Reason = "removed_rows"
	ChangedRatio Reason = "changed_ratio"
	Hamming      Reason = "hamming"
	Encoder      Reason = "encoder"
	RowAboveMax  Reason = "row_above_max"
)

// Verdict is the outcome of judging a diff against a floor.
type Verdict struct {
	Passed  bool     `json:"passed"`
	Reasons []Reason `json:"reasons"`
	Rows    []ID     `json:"rows"` // Those that failed the per-row check, in id order.
}

// Within reports whether the diff passes the five standard checks.
func (d *Diff) Within(floor *Floor) (bool, error) {
	var within C.bool
	err := using(func(p []unsafe.Pointer, f failure) status {
		return C.semq_diff_within(cDiff(p[0]), cFloor(p[1]), &within, f)
	}, d.native(), floor.native())
	return bool(within), err
}

// Evaluate names every check that fails.
func (d *Diff) Evaluate(floor *Floor, options GateOptions) (Verdict, error) {
	var native *C.semq_verdict_t
	err := using(func(p []unsafe.Pointer, f failure) status {
		return C.semq_diff_evaluate(cDiff(p[0]), cFloor(p[1]), options.native(), &native, f)
	}, d.native(), floor.native())
	if err != nil {
		return Verdict{}, err
	}
	defer C.semq_verdict_free(native)
	info := C.semq_verdict_info(native)
	verdict := Verdict{bool(info.passed), []Reason{}, []ID{}}
	for _, name := range goStrings(info.reasons, info.reason_count) {
		verdict.Reasons = append(verdict.Reasons, Reason(name))
	}
	rows := goIDs(info.rows)
	for i := range rows.Len() {
		verdict.Rows = append(verdict.Rows, rows.At(i))
	}
	return verdict, nil
}

// Finding is one kind of change that the evidence shows.
type Finding struct {
	Kind     string   `json:"kind"` // Such as "rows_swapped" or "precision".
	Title    string   `json:"title"`
	Evidence []string `json:"evidence"`
	Rows     uint64   `json:"rows"`    // How many rows it was seen in.
	IDs      []string `json:"ids"`     // The first or the worst of those.
	Columns  []uint32 `json:"columns"` // The coordinates concerned.
}

// Explain says what kinds of change the diff shows, the most telling first. What is within floor,
// which may be nil, counts as noise.
func (d *Diff) Explain(floor *Floor) ([]Finding, error) {
	handles := []*handle{d.native()}
	if floor != nil {
		handles = append(handles, floor.handle)
	}
	text, err := bytesFrom(func(p []unsafe.Pointer, out *C.tercet_buffer_t, f failure) status {
		p = append(p, nil)
		return C.semq_diff_explain(cDiff(p[0]), cFloor(p[1]), out, f)
	}, handles...)
	if err != nil {
		return nil, err
	}
	var diagnosis struct{ Findings []Finding }
	err = json.Unmarshal(text, &diagnosis)
	return diagnosis.Findings, err
}
