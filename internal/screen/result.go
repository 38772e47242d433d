package screen

import (
	"bufio"
	"errors"

	"github.com/freshet-sql/freshet/internal/result"
	"github.com/freshet-sql/freshet/internal/vec"
)

// ResultWriter shows one result. It leaves errors to its buffer, which keeps the first.
type ResultWriter interface {
	Write(*vec.Batch)
	End()
}

// Copy shows a result to its end through a writer that fills out, which it flushes whenever it has to wait.
func Copy(writer ResultWriter, out *bufio.Writer, rows *result.Queue) error {
	for {
		if !rows.Ready() {
			if err := out.Flush(); err != nil {
				return err
			}
		}
		batch, err := rows.Next()
		switch {
		case errors.Is(err, result.ErrEnd):
			writer.End()
			return out.Flush()
		case err != nil:
			return errors.Join(err, out.Flush())
		}
		writer.Write(batch)
		if _, err := out.Write(nil); err != nil {
			return err
		}
	}
}
