package semq_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"sync"
	"testing"

	"tercet/semq"
)

var (
	codec   = must(semq.NewCodec(semq.Quant(2, 4)))
	vectors = []float32{0.6, 0.8, -1, 0, 0, -1}
)

func equal(t *testing.T, found, expected any) {
	t.Helper()
	if !reflect.DeepEqual(found, expected) {
		t.Errorf("got %v, not %v", found, expected)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestStatesGiveBackWhatTheyHold(t *testing.T) {
	state := must(codec.Encode(vectors, semq.Texts{"é", "b", "a"}, semq.Manifest{"encoder": "m", "note": ""}))
	equal(t, must(state.IDs()), semq.Texts{"a", "b", "é"})
	state.Manifest()["note"] = "changed"
	equal(t, state.Manifest(), semq.Manifest{"encoder": "m", "note": ""})
	equal(t, must(state.Row(semq.Text("b"))), must(state.Rows())[1:2])
	equal(t, must(state.Row(semq.Text(""))), []byte(nil))

	var file bytes.Buffer
	equal(t, must(state.WriteTo(&file)), int64(file.Len()))
	equal(t, must(semq.Load(file.Bytes())).StateID(), state.StateID())
	equal(t, must(must(codec.Encode(nil, semq.Texts(nil), nil)).IDs()), semq.Texts{})
}

func TestErrorsHaveAClassAndAPlace(t *testing.T) {
	err := fmt.Errorf("wrapped: %w", errorOf(codec.Encode([]float32{1, 0, 0, float32(math.NaN())}, semq.Numbers{1, 2}, nil)))
	var failure *semq.Error
	if !errors.As(err, &failure) || !errors.Is(err, semq.ErrInvalidInput) || errors.Is(err, semq.ErrFormat) {
		t.Fatal(err)
	}
	equal(t, []int64{failure.Row, failure.Field, failure.Section}, []int64{1, 1, -1})

	errors.As(errorOf(codec.Encode(nil, semq.Numbers{}, semq.Manifest{"c": "", "b": "\x00", "a": ""})), &failure)
	equal(t, failure.Field, int64(1))

	state := must(codec.Encode(vectors, semq.Numbers{1, 2, 3}, nil))
	for i, err := range []error{
		errorOf(codec.Encode(vectors, nil, nil)),
		errorOf(codec.Encode(vectors, semq.Numbers{1}, nil)),
		errorOf(codec.Encode(vectors, semq.Texts{"a", "b", "\xff"}, nil)),
		errorOf(codec.Decode(nil)),
		errorOf(state.Diff(&semq.Encoding{})),
		errorOf(state.Row(semq.Text("1"))),
		errorOf(state.Row(nil)),
		errorOf(must(state.Diff(state)).Within(nil)),
		errorOf(semq.MeasureFloor([]*semq.Diff{nil})),
		errorOf(semq.NewCodec(semq.Config{Operator: 258, Dim: 2, Parameter: 4})),
	} {
		if !errors.Is(err, semq.ErrInvalidInput) {
			t.Errorf("misuse %d gave %v", i, err)
		}
	}
	equal(t, errors.Is(errorOf(must(semq.NewCodec(semq.Quant(4, 4))).Decode(state)), semq.ErrIncompatible), true)
}

func TestFloorsJudgeAndExplain(t *testing.T) {
	reference := must(codec.Encode(vectors, semq.Numbers{1, 2, math.MaxUint64}, nil))
	diff := must(reference.Diff(must(codec.Encode(vectors, semq.Numbers{2, 1, math.MaxUint64}, nil))))
	measured := must(semq.MeasureFloorFor([]*semq.Diff{must(reference.Diff(reference))}, semq.GateOptions{PerRow: true}))
	equal(t, []uint64{*measured.MaxHamming(), *measured.DistinctNulls()}, []uint64{0, 1})
	equal(t, must(diff.Evaluate(measured, semq.GateOptions{PerRow: true})), semq.Verdict{
		Reasons: []semq.Reason{semq.ChangedRatio, semq.Hamming, semq.RowAboveMax},
		Rows:    []semq.ID{semq.Number(1), semq.Number(2)},
	})
	equal(t, must(diff.Explain(nil))[0].Kind, "rows_swapped")
	equal(t, must(diff.Explain(measured))[0].Kind, "rows_swapped")

	limits := semq.Limits{Nulls: math.MaxUint64, ChangedRows: 2, TotalRows: 3, Hamming: 2}
	built := must(semq.NewFloor(codec.Config(), semq.U64, reference.StateID(), limits))
	var document struct{ Floor semq.Floor }
	must(0, json.Unmarshal(must(json.Marshal(object{"Floor": built})), &document))
	floor := &document.Floor
	equal(t, []any{floor.Limits(), floor.MaxHamming(), floor.ReferenceID(), floor.Config(), must(diff.Within(floor))},
		[]any{limits, (*uint64)(nil), reference.StateID(), codec.Config(), true})
}

func TestClosingDuringCallsIsSafe(t *testing.T) {
	for range 200 {
		state := must(codec.Encode(vectors, semq.Texts{"a", "b", "c"}, nil))
		kept := must(state.Diff(state))
		var group sync.WaitGroup
		for worker := range 4 {
			group.Add(1)
			go func() {
				defer group.Done()
				for _, err := range []error{errorOf(state.IDs()), errorOf(state.Diff(state)), errorOf(codec.Decode(state))} {
					if err != nil && !errors.Is(err, semq.ErrClosed) {
						t.Error(err)
					}
				}
				if worker%2 == 0 {
					state.Close()
				}
			}()
		}
		group.Wait()
		equal(t, errors.Is(errorOf(state.Rows()), semq.ErrClosed), true)
		runtime.GC()
		equal(t, must(kept.Units(semq.Text("a"))), []semq.UnitChange{})
	}
}
