package s3

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

// objects is the objects under one prefix. Errors for one that is absent match [fs.ErrNotExist].
type objects interface {
	list(ctx context.Context) ([]string, error)
	get(ctx context.Context, name string, offset, length int64) (_ io.ReadCloser, etag string, _ error)
	// swap replaces the object with an ETag, or makes one that is absent if that is empty. Otherwise it fails with errChanged.
	swap(ctx context.Context, name, etag string, data []byte) (newETag string, _ error)
	upload(ctx context.Context, name string, fill func(io.Writer) error) error
	// uploaded reports whether an object came from upload, and not from some other program.
	uploaded(ctx context.Context, name string) (bool, error)
	remove(ctx context.Context, name string) error
	// rest closes idle connections, and so ends their goroutines.
	rest()
}

var errChanged = errors.New("another writer has changed the object")

// bucket is the [objects] of a server.
type bucket struct {
	client       *minio.Core
	transport    *http.Transport
	name, prefix string
}

// ownMark is the metadata key that upload sets.
const ownMark = "Freshet"

func (b *bucket) rest() { b.transport.CloseIdleConnections() }

func (b *bucket) failure(verb, name string, err error) error {
	if err == nil {
		return nil
	}
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		err = fs.ErrNotExist
	}
	return fmt.Errorf("%s %s/%s%s: %w", verb, b.name, b.prefix, name, err)
}

func (b *bucket) list(ctx context.Context) (names []string, _ error) {
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix}) {
		if object.Err != nil {
			return nil, b.failure("list", "", object.Err)
		}
		if name := strings.TrimPrefix(object.Key, b.prefix); name != "" && !strings.HasSuffix(name, "/") {
			names = append(names, name)
		}
	}
	return names, ctx.Err() // the client ends a cancelled listing as if it were whole
}

func (b *bucket) get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, string, error) {
	var options minio.GetObjectOptions
	if length > 0 {
		options.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	} else if offset > 0 {
		options.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	body, info, _, err := b.client.GetObject(ctx, b.name, b.prefix+name, options)
	switch {
	case minio.ToErrorResponse(err).StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return http.NoBody, "", nil // it ends before the offset
	case err == nil && length == 0:
		return http.NoBody, info.ETag, body.Close()
	}
	return body, info.ETag, b.failure("read", name, err)
}

func (b *bucket) put(ctx context.Context, name string, data []byte, options minio.PutObjectOptions) (string, error) {
	options.DisableContentSha256 = true // which means in chunks: the whole is signed instead
	info, err := b.client.PutObject(ctx, b.name, b.prefix+name, bytes.NewReader(data), int64(len(data)), "", digest(data), options)
	return info.ETag, err
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (b *bucket) swap(ctx context.Context, name, etag string, data []byte) (string, error) {
	var options minio.PutObjectOptions
	if etag == "" {
		options.SetMatchETagExcept("*")
	} else {
		options.SetMatchETag(etag)
	}
	etag, err := b.put(ctx, name, data, options)
	// S3 answers 409 if two conditional writes meet, and 404 if the object to match is gone.
	if answer := minio.ToErrorResponse(err); answer.StatusCode == http.StatusPreconditionFailed ||
		answer.StatusCode == http.StatusConflict || answer.Code == minio.NoSuchKey {
		err = errChanged
	}
	return etag, b.failure("write", name, err)
}

func (b *bucket) uploaded(ctx context.Context, name string) (bool, error) {
	info, err := b.client.StatObject(ctx, b.name, b.prefix+name, minio.StatObjectOptions{})
	return info.UserMetadata[ownMark] != "", b.failure("look at", name, err)
}

func (b *bucket) remove(ctx context.Context, name string) error {
	return b.failure("remove", name, b.client.RemoveObject(ctx, b.name, b.prefix+name, minio.RemoveObjectOptions{}))
}

const abortTimeout = 10 * time.Second

func (b *bucket) upload(ctx context.Context, name string, fill func(io.Writer) error) error {
	u := &upload{bucket: b, ctx: ctx, object: name, options: minio.PutObjectOptions{UserMetadata: map[string]string{ownMark: "1"}}}
	err := fill(u)
	if err == nil {
		err = b.failure("write", name, u.finish())
	}
	if err != nil && u.id != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
		defer cancel()
		err = errors.Join(err, b.client.AbortMultipartUpload(ctx, b.name, b.prefix+name, u.id))
	}
	return err
}

// upload writes an object of unknown size: in one request if it is small, and otherwise in parts.
type upload struct {
	*bucket
	ctx     context.Context
	object  string
	options minio.PutObjectOptions
	buffer  []byte
	id      string
	parts   []minio.CompletePart
}

// S3 takes up to 10,000 parts of at least 5 MiB, so they double after each thousand.
func (u *upload) partSize() int { return 8 << 20 << min(len(u.parts)/1000, 7) }

func (u *upload) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if len(u.buffer) == u.partSize() {
			if err := u.sendPart(); err != nil {
				return len(data) - len(rest), u.failure("write", u.object, err)
			}
		}
		n := min(len(rest), u.partSize()-len(u.buffer))
		u.buffer, rest = append(u.buffer, rest[:n]...), rest[n:]
	}
	return len(data), nil
}

func (u *upload) sendPart() (err error) {
	key := u.prefix + u.object
	if u.id == "" {
		if u.id, err = u.client.NewMultipartUpload(u.ctx, u.name, key, u.options); err != nil {
			return err
		}
	}
	number := len(u.parts) + 1
	part, err := u.client.PutObjectPart(u.ctx, u.name, key, u.id, number, bytes.NewReader(u.buffer), int64(len(u.buffer)),
		minio.PutObjectPartOptions{Sha256Hex: digest(u.buffer), DisableContentSha256: true})
	if err == nil {
		u.parts, u.buffer = append(u.parts, minio.CompletePart{PartNumber: number, ETag: part.ETag}), u.buffer[:0]
	}
	return err
}

func (u *upload) finish() (err error) {
	if u.id == "" {
		_, err = u.put(u.ctx, u.object, u.buffer, u.options)
	} else if err = u.sendPart(); err == nil {
		_, err = u.client.CompleteMultipartUpload(u.ctx, u.name, u.prefix+u.object, u.id, u.parts, minio.PutObjectOptions{})
	}
	return err
}
