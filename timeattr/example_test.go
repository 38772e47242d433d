package timeattr_test

import (
	"fmt"
	"time"

	"github.com/freshet-sql/freshet/timeattr"
)

func ExampleManualClock() {
	clock := timeattr.NewManualClock(time.Date(2024, 1, 1, 12, 0, 0, 0, time.UTC))
	clock.At(clock.Now().Add(time.Minute), func() { fmt.Println("a minute has passed") })
	stop := clock.At(clock.Now().Add(time.Minute), func() { fmt.Println("this was stopped") })
	stop()

	clock.Advance(59 * time.Second)
	fmt.Println(clock.Now().Format(time.TimeOnly))
	clock.Advance(time.Second)
	// Output:
	// 12:00:59
	// a minute has passed
}
