package semq_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tercet/semq"
)

type object = map[string]any

type testCase struct {
	ID, Kind, Bytes, File, Reference, Candidate, Floor, Hex string
	Text                                                    *string
	Config                                                  struct {
		Operator                  string
		Dim, Bins, Sectors, Scale uint32
	}
	IDKind                            string `json:"id_kind"`
	PerRow                            bool   `json:"per_row"`
	IDs, Vectors, Rows, Parts, States []string
	Manifest                          [][2]string
	Nulls                             [][2]int
	Expect, Error                     object
}

// must lets a case stop at its first error, which run recovers.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func unhex(parts ...string) []byte { return must(hex.DecodeString(strings.Join(parts, ""))) }

func floats(parts ...string) []float32 {
	data := unhex(parts...)
	values := make([]float32, len(data)/4)
	must(binary.Decode(data, binary.BigEndian, values))
	return values
}

func each[T, U any](values []T, convert func(T) U) []U {
	converted := []U{}
	for _, value := range values {
		converted = append(converted, convert(value))
	}
	return converted
}

func list(ids semq.IDs) []semq.ID {
	all := []semq.ID{}
	for i := range ids.Len() {
		all = append(all, ids.At(i))
	}
	return all
}

func hexRows(data []byte, width int) []string {
	return each(slices.Collect(slices.Chunk(data, width)), hex.EncodeToString)
}

// plain gives a value as the JSON reader would.
func plain(value any) (parsed object) {
	must(0, json.Unmarshal(must(json.Marshal(value)), &parsed))
	return parsed
}

func load(file string) *semq.Encoding { return must(semq.Load(unhex(file))) }

func (c *testCase) config() semq.Config {
	return map[string]semq.Config{
		"quant": semq.Quant(c.Config.Dim, c.Config.Bins),
		"phase": semq.Phase(c.Config.Dim, c.Config.Sectors),
		"orbit": semq.Orbit(c.Config.Dim, c.Config.Scale),
	}[c.Config.Operator]
}

func (c *testCase) ids() semq.IDs {
	if c.IDKind == "utf8" {
		return semq.Texts(c.IDs)
	}
	return semq.Numbers(each(c.IDs, func(id string) uint64 { return must(strconv.ParseUint(id, 10, 64)) }))
}

func (c *testCase) manifest() semq.Manifest {
	manifest := semq.Manifest{}
	for _, pair := range c.Manifest {
		manifest[pair[0]] = pair[1]
	}
	return manifest
}

func describeConfig(config semq.Config) object {
	parameter := []string{"scale", "sectors", "bins"}[config.Operator]
	return object{"operator": config.Operator.String(), "dim": config.Dim, parameter: config.Parameter,
		"rule_revision": must(config.Layout()).RuleRevision}
}

func describe(state *semq.Encoding) object {
	file := must(state.MarshalBinary())
	return object{
		"n": state.Len(), "content_digest": state.ContentDigest(), "state_id": state.StateID(),
		"rows": hexRows(must(state.Rows()), must(state.Config().Layout()).BytesPerVector),
		"file": hex.EncodeToString(file), "file_sha256": semq.Digest(sha256.Sum256(file)),
	}
}

func describeFloor(floor *semq.Floor) object {
	return object{"floor": string(must(floor.MarshalJSON()))}
}

// describeDiff builds the report from the fields, which must equal the library's own JSON too.
func describeDiff(t *testing.T, diff *semq.Diff) object {
	changed, units, manifest := []any{}, object{}, object{}
	for i, id := range list(diff.Changed) {
		changed = append(changed, []any{id, diff.Hamming[i]})
		units[id.String()] = each(must(diff.Units(id)), func(u semq.UnitChange) []any { return []any{u.Unit, u.Reference, u.Candidate} })
	}
	for key, change := range diff.ManifestChanges {
		manifest[key] = []*string{change.Before, change.After}
	}
	report := object{
		"reference_id": diff.ReferenceID, "candidate_id": diff.CandidateID, "id_kind": diff.IDKind.String(),
		"config": describeConfig(diff.Config), "added": list(diff.Added), "removed": list(diff.Removed),
		"changed": changed, "n_unchanged": diff.Unchanged, "manifest_changes": manifest,
	}
	if !reflect.DeepEqual(plain(report), plain(diff)) {
		t.Error("the fields differ from the JSON report")
	}
	return object{"report": report, "summary": diff.String(), "units": units}
}

func (c *testCase) decode(t *testing.T) object {
	ids := make(semq.Numbers, len(c.Rows))
	for i := range ids {
		ids[i] = uint64(i)
	}
	state, codec := must(semq.NewEncoding(c.config(), unhex(c.Rows...), ids, nil)), must(semq.NewCodec(c.config()))
	ulps, dust := 1.0, 0.0
	if c.Config.Operator == "phase" {
		ulps, dust = 4, 1e-15
	}
	near := func(a, b float32) bool {
		return math.Abs(float64(math.Float32bits(a))-float64(math.Float32bits(b))) <= ulps || math.Abs(float64(a-b)) <= dust
	}
	expected := each(c.Expect["vectors"].([]any), func(row any) string { return row.(string) })
	if !slices.EqualFunc(must(codec.Decode(state)), floats(expected...), near) {
		t.Error("the representatives differ")
	}
	return object{"vectors": expected, "symbols": hexRows(must(codec.Unpack(state)), must(c.config().Layout()).UnitsPerRow)}
}

func (c *testCase) run(t *testing.T) (found object, failure *semq.Error) {
	defer func() {
		if cause := recover(); cause != nil {
			if err, ok := cause.(error); !ok || !errors.As(err, &failure) {
				panic(cause)
			}
		}
	}()
	options := semq.GateOptions{PerRow: c.PerRow}
	switch c.Kind {
	case "config":
		var config semq.Config
		must(0, config.UnmarshalBinary(unhex(c.Bytes)))
		if !bytes.Equal(must(config.MarshalBinary()), unhex(c.Bytes)) {
			t.Error("the bytes differ")
		}
		layout := must(config.Layout())
		found = object{"config": describeConfig(config), "units_per_row": layout.UnitsPerRow, "bytes_per_vector": layout.BytesPerVector}
		if layout.MaxMagnitude != 0 {
			found["max_magnitude"] = fmt.Sprintf("%08x", math.Float32bits(layout.MaxMagnitude))
		}
	case "encode":
		found = describe(must(must(semq.NewCodec(c.config())).Encode(floats(c.Vectors...), c.ids(), c.manifest())))
	case "construct":
		found = describe(must(semq.NewEncoding(c.config(), unhex(c.Rows...), c.ids(), c.manifest())))
	case "decode":
		found = c.decode(t)
	case "load":
		found = describe(load(c.File))
	case "concat":
		found = describe(must(load(c.Parts[0]).Concat(each(c.Parts[1:], load)...)))
	case "diff":
		found = describeDiff(t, must(load(c.Reference).Diff(load(c.Candidate))))
	case "measure":
		nulls := each(c.Nulls, func(pair [2]int) *semq.Diff { return must(load(c.States[pair[0]]).Diff(load(c.States[pair[1]]))) })
		found = describeFloor(must(semq.MeasureFloorFor(nulls, options)))
	case "gate":
		diff, floor := must(load(c.Reference).Diff(load(c.Candidate))), must(semq.LoadFloor([]byte(c.Floor)))
		found = object{"verdict": must(diff.Evaluate(floor, options)), "within": must(diff.Within(floor))}
	case "floor_json":
		text := unhex(c.Hex)
		if c.Text != nil {
			text = []byte(*c.Text)
		}
		found = describeFloor(must(semq.LoadFloor(text)))
	}
	return found, nil
}

func describeError(err *semq.Error) object {
	found := object{"which": err.Which}
	for name, class := range map[string]error{"InvalidInput": semq.ErrInvalidInput, "Incompatible": semq.ErrIncompatible,
		"FormatError": semq.ErrFormat, "IntegrityError": semq.ErrIntegrity} {
		if errors.Is(err, class) {
			found["class"] = name
		}
	}
	for name, position := range map[string]int64{"row": err.Row, "field": err.Field, "section": err.Section} {
		if position != -1 {
			found[name] = position
		}
	}
	return found
}

func TestConformance(t *testing.T) {
	lines := slices.Collect(bytes.Lines(must(os.ReadFile("../../../conformance/semq/cases.jsonl"))))
	if len(lines) < 800 {
		t.Fatalf("there are only %d cases", len(lines))
	}
	for _, line := range lines {
		var c testCase
		must(0, json.Unmarshal(line, &c))
		t.Run(c.ID, func(t *testing.T) {
			t.Parallel()
			found, failure := c.run(t)
			expected := c.Expect
			if failure != nil {
				found, expected = describeError(failure), c.Error
			}
			if len(expected) == 0 {
				t.Fatalf("got %.300v, %v", fmt.Sprint(found), failure)
			}
			// The vectors count a manifest's pairs as they list them; a map has no such order.
			if strings.Contains(c.ID, "/manifest-") && !slices.IsSorted(each(c.Manifest, func(pair [2]string) string { return pair[0] })) {
				delete(expected, "field")
			}
			found = plain(found)
			for key, value := range expected {
				// Which of two overlapping parts is blamed is left open.
				if open := c.ID == "concat/overlap" && key != "class"; !open && !reflect.DeepEqual(found[key], value) {
					t.Errorf("%s is %.200s, not %.200s", key, fmt.Sprint(found[key]), fmt.Sprint(value))
				}
			}
		})
	}
}
