package settings

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/internal/units"
)

// Recovery holds the settings for getting past failures.
type Recovery struct {
	Checkpoints Checkpoints
	OnMismatch  OnMismatch
	// RetryTimeout is how long a connector may keep failing in a way that may pass.
	RetryTimeout time.Duration
	// RestartAttempts is how many times in a row a job is rolled back to its checkpoint.
	RestartAttempts int
	RestartDelay    time.Duration
}

// Checkpoints holds the settings that are the same for a whole engine.
type Checkpoints struct {
	Dir, Savepoint string
	// Interval is the pause between them. With zero they are taken only when asked for.
	Interval        time.Duration
	Retained        int
	WaitForLock     bool
	IgnoreUnclaimed bool
}

// OnMismatch says what may be done when stored state does not fit as it is.
type OnMismatch struct{ AddAggregates, SkipMissedRows, StartAfresh bool }

// Keys that other packages name.
const (
	OnMismatchKey = "freshet.state.on-mismatch"
	IntervalKey   = "execution.checkpointing.interval"
)

func defaultRecovery() Recovery {
	return Recovery{RetryTimeout: 5 * time.Minute, RestartAttempts: 3, RestartDelay: time.Second}
}

func (r *Recovery) setters() map[string]func(string) error {
	c := &r.Checkpoints
	return map[string]func(string) error{
		"execution.checkpointing.dir":                     parsed(&c.Dir, place),
		"state.checkpoints.dir":                           parsed(&c.Dir, place),
		IntervalKey:                                       parsed(&c.Interval, units.Duration),
		"execution.checkpointing.num-retained":            count(&c.Retained, 1000),
		"freshet.checkpointing.wait-for-lock":             parsed(&c.WaitForLock, units.Bool),
		"execution.state-recovery.path":                   parsed(&c.Savepoint, place),
		"execution.savepoint.path":                        parsed(&c.Savepoint, place),
		"execution.state-recovery.ignore-unclaimed-state": parsed(&c.IgnoreUnclaimed, units.Bool),
		OnMismatchKey:                                     parsed(&r.OnMismatch, onMismatch),
		"freshet.retry.timeout":                           parsed(&r.RetryTimeout, units.Duration),
		"restart-strategy.fixed-delay.attempts":           parsed(&r.RestartAttempts, attempts),
		"restart-strategy.fixed-delay.delay":              parsed(&r.RestartDelay, units.Duration),
	}
}

func place(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New("want a folder or a URL")
	}
	return text, nil
}

func attempts(text string) (int, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return 0, errors.New("want a whole number that is not negative")
	}
	return int(n), nil
}

func onMismatch(text string) (allowed OnMismatch, err error) {
	for part := range strings.SplitSeq(text, ",") {
		chosen, err := units.Choice(strings.TrimSpace(part), "refuse", "add-aggregates", "skip-missed-rows", "start-afresh")
		if err != nil {
			return allowed, err
		}
		allowed.AddAggregates = allowed.AddAggregates || chosen == "add-aggregates"
		allowed.SkipMissedRows = allowed.SkipMissedRows || chosen == "skip-missed-rows"
		allowed.StartAfresh = allowed.StartAfresh || chosen == "start-afresh"
	}
	return allowed, nil
}

// Duration writes a length of time as a setting's value.
func Duration(d time.Duration) string { return strconv.FormatInt(d.Nanoseconds(), 10) + " ns" }
