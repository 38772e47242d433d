package engine

import (
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/settings"
)

func (x *execution) set(option *ast.Option) error {
	return option.Wrap(x.adopt(x.settings.With(settings.Values{option.Key: option.Value})))
}

// reset returns to what the host opened the engine with.
func (x *execution) reset(statement *ast.Reset) error {
	var kept settings.Values
	if statement.Key != "" {
		if err := settings.CheckKey(statement.Key); err != nil {
			return err
		}
		kept = x.settings.With(nil)
		delete(kept, statement.Key)
	}
	return x.adopt(x.config.Settings.With(kept))
}

// adopt makes some settings the engine's.
func (e *Engine) adopt(values settings.Values) error {
	options, err := values.Read()
	if err == nil {
		err = e.configureCheckpoints(options.Checkpoints)
	}
	if err == nil {
		e.settings = values
		e.budget.SetLimit(options.EngineBudget)
	}
	return err
}
