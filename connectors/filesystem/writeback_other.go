//go:build !linux

package filesystem

import "os"

func startWriteBack(*os.File) {}
