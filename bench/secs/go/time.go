package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"time"

	"github.com/arloliu/go-secs/v2/secs2"
	"github.com/arloliu/go-secs/v2/sml"
)

// sum adds the bits of every number and the length of every string. Switching on the concrete
// type lets the compiler inline the iterators, which is the fastest way to read these items.
func sum(item secs2.Item) (total uint64) {
	switch leaf := item.(type) {
	case *secs2.ListItem:
		for child := range leaf.Items() {
			total += sum(child)
		}
	case *secs2.UintItem:
		for number := range leaf.Uints() {
			total += number
		}
	case *secs2.IntItem:
		for number := range leaf.Ints() {
			total += uint64(number)
		}
	case *secs2.FloatItem:
		if leaf.IsFloat32() {
			for number := range leaf.Floats() {
				total += uint64(math.Float32bits(float32(number)))
			}
		} else {
			for number := range leaf.Floats() {
				total += math.Float64bits(number)
			}
		}
	case *secs2.BooleanItem:
		for flag := range leaf.Bools() {
			if flag {
				total++
			}
		}
	default:
		total = uint64(item.Size())
	}
	return total
}

// measure prints the seconds of one call in the best of five batches, and the result.
func measure(work func() uint64) {
	batch := func(count int) time.Duration {
		start := time.Now()
		for range count {
			work()
		}
		return time.Since(start)
	}
	count := 1
	for batch(count) < 5*time.Millisecond {
		count *= 2
	}
	times := make([]time.Duration, 5)
	for index := range times {
		times[index] = batch(count)
	}
	fmt.Println(slices.Min(times).Seconds()/float64(count), work())
}

func timeOperation(operation, path string) {
	wire := must(os.ReadFile(path))
	switch operation {
	case "view", "cursor":
		measure(func() uint64 { return sum(must(secs2.DecodeOwned(wire))) })
	case "owned":
		measure(func() uint64 { return sum(must(secs2.Decode(wire))) })
	case "encode":
		item := rebuild(must(secs2.Decode(wire)))
		measure(func() uint64 { return uint64(len(item.ToBytes())) })
	case "print":
		item := rebuild(must(secs2.Decode(wire)))
		measure(func() uint64 { return uint64(len(item.ToSML())) })
	case "parse":
		text, parser := string(must(os.ReadFile(path+".sml"))), sml.NewParser()
		measure(func() uint64 { return uint64(must(must(parser.ParseMessage(text)).Item()).EncodedLen()) })
	default:
		log.Fatal("no operation ", operation)
	}
}
