// A recursion whose innermost call panics, and is recovered one level up.
package main

import (
	"runtime"
	"time"
)

//go:noinline
func descend(depth int) {
	var padding [1024]byte // so that the stack has to move

	if depth == 0 {
		panic(padding[depth])
	}
	if depth == 1 {
		defer func() { _ = recover() }()
	}
	padding[depth] = 1
	time.Sleep(2 * time.Millisecond)
	descend(depth - int(padding[depth]))
}

func main() {
	runtime.LockOSThread()
	descend(20)
}
