package semq

// #include <tercet.h>
import "C"

import (
	"encoding/hex"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"unsafe"
)

// IDKind is the type of a state's ids.
type IDKind uint32

// The kinds of id, with their codes in a file.
const (
	U64  IDKind = C.SEMQ_U64
	UTF8 IDKind = C.SEMQ_UTF8
)

// String returns "u64" or "utf8".
func (k IDKind) String() string {
	if k == U64 {
		return "u64"
	}
	return "utf8"
}

// ID is a [Number] or a [Text]. IDs are comparable, and are strings in JSON.
type ID interface {
	String() string
	native(*runtime.Pinner) C.semq_id_t
}

// Number is an id of kind [U64].
type Number uint64

// Text is an id of kind [UTF8]: 1 to 4096 bytes of UTF-8 with no NUL.
type Text string

func (n Number) String() string { return strconv.FormatUint(uint64(n), 10) }
func (t Text) String() string   { return string(t) }

// MarshalText returns the decimal digits, as JavaScript cannot hold every uint64.
func (n Number) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

func (n Number) native(*runtime.Pinner) C.semq_id_t {
	return C.semq_id_t{kind: C.SEMQ_U64, number: C.uint64_t(n)}
}

func (t Text) native(pinner *runtime.Pinner) C.semq_id_t {
	return C.semq_id_t{kind: C.SEMQ_UTF8, text: cTexts([]string{string(t)}, pinner)[0]}
}

// IDs is a list of ids: [Numbers] or [Texts].
type IDs interface {
	Len() int
	At(index int) ID
	native(*runtime.Pinner) C.semq_ids_t
}

// Numbers is a list of ids of kind [U64].
type Numbers []uint64

// Texts is a list of ids of kind [UTF8].
type Texts []string

// Len returns the number of ids.
func (n Numbers) Len() int { return len(n) }

// Len returns the number of ids.
func (t Texts) Len() int { return len(t) }

// At returns one id.
func (n Numbers) At(index int) ID { return Number(n[index]) }

// At returns one id.
func (t Texts) At(index int) ID { return Text(t[index]) }

func (n Numbers) native(*runtime.Pinner) C.semq_ids_t {
	return C.semq_ids_t{kind: C.SEMQ_U64, count: length(n), numbers: start[C.uint64_t](n)}
}

func (t Texts) native(pinner *runtime.Pinner) C.semq_ids_t {
	return C.semq_ids_t{kind: C.SEMQ_UTF8, count: length(t), texts: unsafe.SliceData(cTexts(t, pinner))}
}

var errNilID = newError(ErrInvalidInput, "ids are nil; an empty Numbers or Texts gives their kind")

func goIDs(ids C.semq_ids_t) IDs {
	if ids.kind == C.SEMQ_U64 {
		return append(Numbers{}, view[uint64](ids.numbers, ids.count)...)
	}
	return Texts(goStrings(ids.texts, ids.count))
}

func goStrings(texts *C.tercet_text_t, count C.size_t) []string {
	strings := make([]string, count)
	for i, text := range unsafe.Slice(texts, count) {
		strings[i] = goString(text)
	}
	return strings
}

// Manifest describes a state. A change to "encoder" or "encoder_revision" fails a gate.
type Manifest map[string]string

func (m Manifest) native(pinner *runtime.Pinner) (*C.semq_pair_t, C.size_t) {
	strings := make([]string, 0, 2*len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		strings = append(strings, key, m[key])
	}
	if len(m) == 0 {
		return nil, 0
	}
	return start[C.semq_pair_t](cTexts(strings, pinner)), C.size_t(len(m))
}

// Digest is a SHA-256 digest.
type Digest [32]byte

// String returns lower-case hex.
func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// MarshalText returns lower-case hex.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func goDigest(digest [32]C.uint8_t) Digest { return Digest(view[byte](&digest[0], 32)) }
