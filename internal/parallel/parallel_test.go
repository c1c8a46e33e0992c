package parallel

import (
	"runtime"
	"testing"
)

func TestMapKeepsOrderAndReadsLittleAhead(t *testing.T) {
	read := 0
	endless := func(yield func(int) bool) {
		for yield(read) {
			read++
		}
	}
	next := 0
	for got := range Map(endless, func(n int) int { runtime.Gosched(); return -n }) {
		if got != -next || read-next > 16*runtime.GOMAXPROCS(0) {
			t.Fatalf("result %d is %d, with %d read", next, got, read)
		}
		if next++; next == 5000 {
			break
		}
	}
}
