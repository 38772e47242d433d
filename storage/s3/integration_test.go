//go:build integration && unix

package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/freshet-sql/freshet/internal/checkpoint"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/testserver"
	"github.com/freshet-sql/freshet/storage"
)

const (
	testKey    = "tester"
	testSecret = "not-a-secret"
)

// startSeaweed runs SeaweedFS with an empty bucket.
func startSeaweed(t *testing.T) Config {
	weed, err := testserver.Program{Name: "weed", Package: "seaweedfs", Version: "4.*"}.Find()
	require.NoError(t, err)
	identities := filepath.Join(t.TempDir(), "s3.json")
	require.NoError(t, os.WriteFile(identities, fmt.Appendf(nil,
		`{"identities": [{"name": "tester", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin"]}]}`, testKey, testSecret), 0o600))
	var ports []string
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"} {
		port, err := testserver.FreePort()
		require.NoError(t, err)
		ports = append(ports, fmt.Sprintf("-%s=%d", flag, port))
	}
	server, err := testserver.Start(testserver.Config{Command: func(dir string, port int) []string {
		return append([]string{
			weed, "-logtostderr", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=" + dir, "-master.telemetry=false", "-master.peers=none",
			"-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=100MiB", "-filer.localSocket=" + filepath.Join(dir, "filer.sock"),
			"-s3", "-s3.config=" + identities, fmt.Sprint("-s3.port=", port), "-s3.port.iceberg=0", "-s3.localSocket=" + filepath.Join(dir, "s3.sock"),
		}, ports...)
	}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })

	config := Config{Bucket: "state", Endpoint: "http://" + server.Address(), Region: "us-east-1", AccessKeyID: testKey, SecretAccessKey: testSecret}
	b := connect(t, config).objects.(*bucket)
	defer b.rest()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_ = b.client.MakeBucket(t.Context(), b.name, minio.MakeBucketOptions{}) // the write tells whether it is there
		// Conditional writes are the last thing to work.
		_, err := b.swap(t.Context(), fmt.Sprint("ready", rand.Uint64()), "", bytes.Repeat([]byte("x"), 1<<20))
		assert.NoError(c, err)
	}, time.Minute, 100*time.Millisecond)
	return config
}

func connect(t *testing.T, config Config) *folder {
	s, err := New(config)
	require.NoError(t, err)
	return s.(*folder)
}

func TestSeaweedFS(t *testing.T) {
	config := startSeaweed(t)
	for name, test := range map[string]func(*testing.T, Config){
		"files": testFiles, "checkpoints": testCheckpoints, "racing": testRacing, "fencing": testFencing, "refusals": testRefusals,
	} {
		t.Run(name, func(t *testing.T) {
			running := goleak.IgnoreCurrent()
			t.Cleanup(func() { goleak.VerifyNone(t, running) })
			config := config
			config.Prefix = "a b/" + name
			test(t, config)
		})
	}
}

func read(t *testing.T, s storage.Storage, name string, offset, length int64) []byte {
	r, err := s.Read(t.Context(), name, offset, length)
	require.NoError(t, err)
	data, err := io.ReadAll(r)
	require.NoError(t, errors.Join(err, r.Close()))
	return data
}

func testFiles(t *testing.T, config Config) {
	s := connect(t, config)
	lock(t, s)
	large := make([]byte, 17<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	require.NoError(t, errors.Join(write(t, s, "empty", nil), write(t, s, "small", []byte("abcdef")), write(t, s, "large", large)))
	require.ErrorIs(t, s.Write(t.Context(), "failed", func(w io.Writer) error {
		_, err := w.Write(large)
		return errors.Join(err, errCut)
	}), errCut)

	assert.Empty(t, read(t, s, "empty", 0, -1))
	assert.Equal(t, digest(large), digest(read(t, s, "large", 0, -1)))
	for span, want := range map[[2]int64]string{{0, 1}: "a", {2, 3}: "cde", {4, -1}: "ef", {4, 9}: "ef", {1, 0}: "", {9, 1}: ""} {
		assert.Equal(t, want, string(read(t, s, "small", span[0], span[1])), span)
	}
	for _, name := range []string{"small", "large"} {
		own, err := s.objects.uploaded(t.Context(), name)
		require.NoError(t, err)
		assert.True(t, own, name)
	}
	require.NoError(t, s.Remove(t.Context(), "large", "absent"))
	_, err := s.Read(t.Context(), "large", 0, -1)
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.Equal(t, []string{"empty", "small"}, list(t, connect(t, config)))
	objects, err := s.objects.list(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"empty", lockName, "small"}, objects)
}

var job = checkpoint.Owner{Name: checkpoint.Name{Kind: checkpoint.Job, Name: "j"}, Operators: []checkpoint.Operator{{Shape: saved.Shape{ID: "op"}}}}

func open(t *testing.T, in storage.Storage, options checkpoint.Options) *checkpoint.Store {
	s, err := checkpoint.Open(t.Context(), in, options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func save(t *testing.T, s *checkpoint.Store, value string) error {
	delta := new(saved.Delta)
	delta.Put(nil, []byte("key"), []byte(value))
	s.Stage(job, map[string][]*saved.Delta{"op": {delta}})
	if _, err := s.Commit(t.Context(), 0); err != nil {
		return err
	}
	return s.Mark(t.Context())
}

func load(t *testing.T, s *checkpoint.Store) (values []string) {
	require.NoError(t, s.Read(t.Context(), job.Name, "op", func(entries []saved.Entry) error {
		for _, entry := range entries {
			values = append(values, string(entry.Value))
		}
		return nil
	}))
	return values
}

func testCheckpoints(t *testing.T, config Config) {
	for key, value := range map[string]string{
		"AWS_ENDPOINT_URL_S3": config.Endpoint, "AWS_REGION": "", "AWS_DEFAULT_REGION": "",
		"AWS_ACCESS_KEY_ID": testKey, "AWS_SECRET_ACCESS_KEY": testSecret, "AWS_SESSION_TOKEN": "",
	} {
		t.Setenv(key, value)
	}
	at := func(path string) storage.Storage {
		in, err := FromURL("s3://state/" + config.Prefix + path)
		require.NoError(t, err)
		return in
	}
	s := open(t, at(""), checkpoint.Options{})
	for i := range 20 {
		require.NoError(t, save(t, s, fmt.Sprint(i)))
	}
	require.NoError(t, s.Export(t.Context(), at("/savepoint"), nil))
	require.NoError(t, errors.Join(save(t, s, "last"), s.Close()))

	s = open(t, at(""), checkpoint.Options{})
	assert.Equal(t, []string{"last"}, load(t, s))
	require.NoError(t, s.Import(t.Context(), open(t, at("/savepoint"), checkpoint.Options{ReadOnly: true})))
	assert.Equal(t, []string{"19"}, load(t, open(t, at(""), checkpoint.Options{ReadOnly: true})))
}

// testRacing has several take a lock that is absent, and then one that is free.
func testRacing(t *testing.T, config Config) {
	config.Lease = 5 * time.Second
	for range 2 {
		var racers sync.WaitGroup
		unlocks := make(chan func() error, 3) // SeaweedFS pauses for seconds between rivals
		for range cap(unlocks) {
			s := connect(t, config)
			racers.Go(func() {
				if unlock, err := s.Lock(t.Context()); err == nil {
					unlocks <- unlock
				} else {
					assert.ErrorIs(t, err, storage.ErrLocked)
				}
			})
		}
		racers.Wait()
		require.Len(t, unlocks, 1)
		require.NoError(t, (<-unlocks)())
	}
}

// muted cannot renew its lease.
type muted struct {
	objects
	cut atomic.Bool
}

func (m *muted) swap(ctx context.Context, name, etag string, data []byte) (string, error) {
	if m.cut.Load() {
		return "", errCut
	}
	return m.objects.swap(ctx, name, etag, data)
}

func testFencing(t *testing.T, config Config) {
	brief := config
	brief.Lease = 500 * time.Millisecond
	in := connect(t, brief)
	connection := &muted{objects: in.objects}
	in.objects = connection
	old := open(t, in, checkpoint.Options{})
	require.NoError(t, save(t, old, "old"))

	connection.cut.Store(true)
	successor := open(t, connect(t, config), checkpoint.Options{Wait: true})
	assert.Equal(t, []string{"old"}, load(t, successor))
	require.NoError(t, save(t, successor, "new"))
	connection.cut.Store(false)
	for range 3 {
		require.ErrorIs(t, save(t, old, "stale"), storage.ErrLocked)
	}
	require.NoError(t, errors.Join(old.Close(), successor.Close()))
	assert.Equal(t, []string{"new"}, load(t, open(t, connect(t, config), checkpoint.Options{})))
}

func testRefusals(t *testing.T, config Config) {
	wrongKey, noBucket := config, config
	wrongKey.SecretAccessKey, noBucket.Bucket = "hunter2", "absent"
	_, err := checkpoint.Open(t.Context(), connect(t, wrongKey), checkpoint.Options{})
	require.ErrorContains(t, err, "signature")
	assert.NotContains(t, err.Error(), "hunter2")
	_, err = checkpoint.Open(t.Context(), connect(t, noBucket), checkpoint.Options{ReadOnly: true})
	require.ErrorContains(t, err, "bucket does not exist")
}
