package width

import (
	"fmt"
	"sync"
	"testing"
)

func BenchmarkConcurrentCommands(b *testing.B) {
	growThrough(b, []int{1, 5, 50}, func(b *testing.B, commands int) []job {
		s := stock(b, wideIntent)
		restore := s.save()
		together := func(name string, each func(i int) job) job {
			return job{name: name, prepare: restore, run: func() {
				var all sync.WaitGroup
				for i := range commands {
					all.Go(each(i).run)
				}
				all.Wait()
			}}
		}
		return []job{
			together("create", func(i int) job { return command(s.User, "", "create", "--name", fmt.Sprint("new", i)) }),
			together("narrow", func(int) job { return s.command("narrow") }),
		}
	})
}
