package freshet

import (
	"io"
	"log/slog"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/timeattr"
)

// Option configures an engine in [Open].
type Option interface{ configure(*engine.Config) }

type optionFunc func(*engine.Config)

func (f optionFunc) configure(config *engine.Config) { f(config) }

// Setting is what a SET statement says. As an [Option] it holds for the engine,
// and among the arguments of a call, for that call.
type Setting struct{ key, value string }

// Set returns a setting, such as Set("parallelism.default", "4"). It is checked where it is used.
func Set(key, value string) Setting { return Setting{key, value} }

func (s Setting) configure(config *engine.Config) { config.Settings[s.key] = s.value }

// WithConnectors adds to the built-in connectors, which are filesystem, datagen, print and blackhole.
// A connector replaces an earlier one of the same name.
func WithConnectors(more ...connectors.Connector) Option {
	return optionFunc(func(config *engine.Config) { config.Connectors = append(config.Connectors, more...) })
}

// WithLogger sets where the engine logs. The default is [slog.Default], and nil discards.
func WithLogger(logger *slog.Logger) Option {
	if logger == nil {
		logger = slog.New(slog.DiscardHandler)
	}
	return optionFunc(func(config *engine.Config) { config.Logger = logger })
}

// WithClock sets the clock of processing time, NOW() and times to live. The default, also for nil, is the machine's.
func WithClock(clock timeattr.Clock) Option {
	if clock == nil {
		clock = timeattr.SystemClock{}
	}
	return optionFunc(func(config *engine.Config) { config.Clock = clock })
}

// WithStdio sets what a table reads when its path is '-', and where the print connector writes.
// The defaults are the process's standard streams. A nil stream makes such a table an error.
func WithStdio(stdin io.Reader, stdout, stderr io.Writer) Option {
	return optionFunc(func(config *engine.Config) { config.Stdin, config.Stdout, config.Stderr = stdin, stdout, stderr })
}
