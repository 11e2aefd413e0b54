// Package semq fingerprints embeddings, to tell whether a rebuild changed anything.
//
// A [Codec] turns vectors into an [Encoding]. Two encodings give a [Diff], which a [Floor],
// measured from rebuilds that changed nothing on purpose, judges. The bytes are those of SEMQ 1.1
// and of every other Tercet binding, on every CPU.
//
// The package calls Tercet's C library, which it finds through pkg-config and links statically.
// Goroutines may share every value. Encodings and diffs hold memory that the garbage collector
// frees but does not count, so close large ones when you are done with them.
package semq

// #cgo pkg-config: tercet-static
// #include <tercet.h>
import "C"

// Version returns the version of the C library.
func Version() string { return C.GoString(C.tercet_version()) }

// Backend names the vector instructions in use, such as "avx2" or "neon".
func Backend() string { return goString(C.semq_backend()) }

// SetThreads limits each call to count threads; 0 restores the default, every core.
// No result depends on it.
func SetThreads(count uint) { C.tercet_set_threads(C.size_t(count)) }
