// The same as ../src/main.rs, through the Go package.
package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"strconv"
	"time"
	"unsafe"

	"tercet/semq"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	file := must(os.ReadFile(os.Args[1]))
	vectors := unsafe.Slice((*float32)(unsafe.Pointer(&file[0])), len(file)/4)
	dim := must(strconv.Atoi(os.Args[2]))
	semq.SetThreads(uint(must(strconv.Atoi(os.Args[3]))))
	codec := must(semq.NewCodec(semq.Quant(uint32(dim), 4)))
	ids := make(semq.Numbers, len(vectors)/dim)
	for row := range ids {
		ids[row] = uint64(row)
	}

	best, id := math.Inf(1), semq.Digest{}
	for range must(strconv.Atoi(os.Args[4])) {
		start := time.Now()
		state := must(codec.Encode(vectors, ids, nil))
		best, id = min(best, time.Since(start).Seconds()), state.StateID()
		state.Close()
	}
	fmt.Println(best, id)
}
