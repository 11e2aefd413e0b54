// Drives go-secs, for the benchmarks and for the test of agreement.
package main

import (
	"log"
	"os"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	switch len(os.Args) {
	case 2:
		convert(os.Args[1])
	case 3:
		timeOperation(os.Args[1], os.Args[2])
	default:
		log.Fatal("usage: go-secs-peer OPERATION FILE, or go-secs-peer rebuild|print|parse|parse-strict")
	}
}
