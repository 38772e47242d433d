package command

import (
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/storage"
	"github.com/freshet-sql/freshet/storage/s3"
)

// storageAt returns the storage in a folder, or under a file or s3 URL.
func storageAt(place string) (storage.Storage, error) {
	return engine.OpenStorage(place, remoteStorage)
}

func remoteStorage(url string) (storage.Storage, error) {
	if scheme, _, _ := strings.Cut(url, "://"); scheme != "s3" {
		return nil, diag.Errorf(diag.ErrInvalid, "checkpoints are kept in a folder or under s3://, not under %s", diag.Quote(scheme+"://"))
	}
	return s3.FromURL(url)
}
