package storage_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/freshet-sql/freshet/storage"
)

// An engine is given a storage by freshet.WithCheckpoints, and locks it so that no other can use it.
func ExampleDir() {
	ctx := context.Background()
	path, err := os.MkdirTemp("", "checkpoints")
	check(err)
	defer func() { check(os.RemoveAll(path)) }()

	unlock, err := storage.Dir(path).Lock(ctx)
	check(err)
	_, err = storage.Dir(path).Lock(ctx)
	fmt.Println(errors.Is(err, storage.ErrLocked))
	check(unlock())
	// Output: true
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
