package filetable

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/format/csvfmt"
)

// HasHeader reports whether one of the first files of a declared CSV table has a header. The fields are those that the files hold.
func HasHeader(ctx context.Context, options map[string]string, fields []changelog.Field) (found bool, err error) {
	const mostFiles, topBytes = 100, 64 << 10
	errEnough, files := errors.New("enough"), 0
	err = eachFile(ctx, options["path"], options, func(file io.Reader) error {
		top, err := io.ReadAll(io.LimitReader(file, topBytes))
		found = csvfmt.SkipsTop(connectors.FormatConfig{Fields: fields, Options: connectors.NewOptions(options), Prefix: "csv.", Zone: time.UTC}, string(top))
		if files++; found || files == mostFiles {
			return errEnough
		}
		return err
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return found, err
}
