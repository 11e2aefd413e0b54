package semq

// #include <tercet.h>
import "C"

import "fmt"

// Operator is the rule that turns a unit of a vector into a symbol.
type Operator uint32

// The operators, with their codes in a file.
const (
	OperatorOrbit Operator = C.SEMQ_ORBIT
	OperatorPhase Operator = C.SEMQ_PHASE
	OperatorQuant Operator = C.SEMQ_QUANT
)

// String returns "orbit", "phase" or "quant".
func (o Operator) String() string {
	if o > OperatorQuant {
		return fmt.Sprintf("Operator(%d)", uint32(o))
	}
	return [...]string{"orbit", "phase", "quant"}[o]
}

// DefaultScale is the usual scale for [Orbit].
const DefaultScale = 50

// Config says how vectors become rows. Every function that takes one checks it.
type Config struct {
	Operator  Operator
	Dim       uint32 // Coordinates in a vector, 1 to 65536.
	Parameter uint32 // The bins, sectors or scale.
}

// Quant keeps each coordinate's sign and one of 2 to 64 magnitudes.
func Quant(dim, bins uint32) Config { return Config{OperatorQuant, dim, bins} }

// Phase keeps one of 2 to 256 angles for each pair of coordinates.
func Phase(dim, sectors uint32) Config { return Config{OperatorPhase, dim, sectors} }

// Orbit keeps the signed digital root of each coordinate times scale, which is 1 to 2^30.
func Orbit(dim, scale uint32) Config { return Config{OperatorOrbit, dim, scale} }

// Layout is what follows from a config.
type Layout struct {
	UnitsPerRow    int
	BytesPerVector int
	MaxMagnitude   float32 // For quant, where the last bin would end; otherwise 0.
	RuleRevision   uint32
}

func (c Config) info() (info C.semq_config_info_t, err error) {
	err = call(func(f failure) status { return C.semq_config_info(c.native(), &info, f) })
	return info, err
}

// Layout checks the config, and describes its rows.
func (c Config) Layout() (Layout, error) {
	info, err := c.info()
	return Layout{int(info.units_per_row), int(info.bytes_per_vector), float32(info.max_magnitude), uint32(info.rule_revision)}, err
}

// MarshalBinary returns the 13 bytes that a .semq file holds.
func (c Config) MarshalBinary() ([]byte, error) {
	info, err := c.info()
	if err != nil {
		return nil, err
	}
	return view[byte](&info.bytes[0], length(info.bytes[:])), nil
}

// UnmarshalBinary reads and checks those 13 bytes.
func (c *Config) UnmarshalBinary(data []byte) error {
	var config C.semq_config_t
	err := call(func(f failure) status { return C.semq_config_load(start[C.uint8_t](data), length(data), &config, f) })
	if err == nil {
		*c = goConfig(config)
	}
	return err
}

func (c Config) native() C.semq_config_t {
	return C.semq_config_t{op: C.uint32_t(c.Operator), dim: C.uint32_t(c.Dim), parameter: C.uint32_t(c.Parameter)}
}

func goConfig(c C.semq_config_t) Config {
	return Config{Operator(c.op), uint32(c.dim), uint32(c.parameter)}
}
