// Package parallel spreads a stream of work over all cores.
package parallel

import (
	"iter"
	"runtime"
	"sync"
)

// Map yields f of each item, in the items' order. It reads only a little ahead,
// so memory does not grow with their number.
func Map[T, R any](items iter.Seq[T], f func(T) R) iter.Seq[R] {
	return func(yield func(R) bool) {
		workers := runtime.GOMAXPROCS(0)
		ahead := 16 * workers
		jobs := make(chan func(), ahead)
		var group sync.WaitGroup
		defer group.Wait()
		defer close(jobs)
		for range workers {
			group.Go(func() {
				for job := range jobs {
					job()
				}
			})
		}
		var pending []chan R
		for item := range items {
			result := make(chan R, 1)
			jobs <- func() { result <- f(item) }
			if pending = append(pending, result); len(pending) == ahead {
				if !yield(<-pending[0]) {
					return
				}
				pending = pending[1:]
			}
		}
		for _, result := range pending {
			if !yield(<-result) {
				return
			}
		}
	}
}
