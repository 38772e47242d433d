package command

import (
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/storage"
	"github.com/freshet-sql/freshet/storage/s3"
)

// storageAt returns the storage that a folder's path, a file: URL or an s3:// URL names.
func storageAt(place string) (storage.Storage, error) {
	switch scheme, _, isURL := strings.Cut(place, "://"); {
	case isURL && scheme == "s3":
		return s3.FromURL(place)
	case isURL && scheme != "file" && !strings.Contains(scheme, "/"):
		return nil, diag.Errorf(diag.ErrInvalid, "checkpoints are kept in a folder or under s3://, not under %s", diag.Quote(scheme+"://"))
	}
	if rest, ok := strings.CutPrefix(place, "file:"); ok {
		place = strings.TrimPrefix(rest, "//")
	}
	return storage.Dir(place), nil
}
