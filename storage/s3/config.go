// Package s3 keeps checkpoints and savepoints in Amazon S3, or in a compatible server that has conditional writes.
package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/storage"
)

// Config says where a storage is. Only Bucket is required.
type Config struct {
	// Bucket must exist. Prefix is the folder within it, which no other storage may share.
	Bucket, Prefix string
	// Endpoint is the server's URL, such as "http://localhost:9000". The default is Amazon's.
	Endpoint string
	// Region is the bucket's. By default the server is asked.
	Region string
	// Without keys, those of the shared credentials file are used, or else the role of the pod, task or instance.
	AccessKeyID, SecretAccessKey, SessionToken string
	// Lease is how long a holder of the lock must be silent before another takes over, and so how long a
	// restart after a crash waits. The default is 15 seconds. The holder writes five times in each lease.
	Lease time.Duration
}

const (
	defaultEndpoint = "https://s3.amazonaws.com"
	defaultLease    = 15 * time.Second
	leastLease      = 100 * time.Millisecond
	// mostAttempts at one request is few, since a failed checkpoint is tried again as a whole.
	mostAttempts = 4
)

// New returns a storage. It makes no request.
func New(config Config) (storage.Storage, error) {
	endpoint, err := url.Parse(cmp.Or(config.Endpoint, defaultEndpoint))
	if err != nil || (endpoint.Scheme != "http" && endpoint.Scheme != "https") || endpoint.Host == "" ||
		endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" || endpoint.RawQuery != "" {
		return nil, invalid("the endpoint must be http:// or https://, a host, and at most a port") // it may hold a secret
	}
	lease := cmp.Or(config.Lease, defaultLease)
	prefix := strings.TrimLeft(strings.TrimRight(config.Prefix, "/")+"/", "/")
	switch err := errors.Join(s3utils.CheckValidBucketName(config.Bucket), s3utils.CheckValidObjectNamePrefix(prefix)); {
	case err != nil:
		return nil, invalid("bucket %s: %w", diag.Quote(config.Bucket), err)
	case lease < leastLease:
		return nil, invalid("the lease must be at least %v", leastLease)
	case (config.AccessKeyID == "") != (config.SecretAccessKey == ""):
		return nil, invalid("an access key needs both its ID and its secret")
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds: config.credentials(), Secure: secure, Transport: transport, Region: config.Region, MaxRetries: mostAttempts,
	})
	if err != nil {
		return nil, invalid("%w", err)
	}
	return &folder{
		url:     "s3://" + strings.TrimSuffix(config.Bucket+"/"+prefix, "/"),
		objects: &bucket{client: client, transport: transport, name: config.Bucket, prefix: prefix},
		term:    lease,
	}, nil
}

func invalid(format string, args ...any) error {
	return diag.Errorf(diag.ErrInvalid, "S3 storage: %w", fmt.Errorf(format, args...))
}

func (c Config) credentials() *credentials.Credentials {
	if c.AccessKeyID != "" {
		return credentials.NewStaticV4(c.AccessKeyID, c.SecretAccessKey, c.SessionToken)
	}
	return credentials.NewChainCredentials([]credentials.Provider{&credentials.FileAWSCredentials{}, &credentials.IAM{}})
}

// FromURL is [New] for "s3://bucket/prefix". The rest comes from the environment variables AWS_ENDPOINT_URL_S3 or
// AWS_ENDPOINT_URL, AWS_REGION or AWS_DEFAULT_REGION, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN.
func FromURL(address string) (storage.Storage, error) {
	config, err := configOf(address, os.Getenv)
	if err != nil {
		return nil, err
	}
	return New(config)
}

func configOf(address string, getenv func(string) string) (Config, error) {
	rest, ok := strings.CutPrefix(address, "s3://")
	if !ok || strings.ContainsAny(rest, "@?") {
		return Config{}, invalid("want s3://bucket/prefix, with keys and options in the environment") // it may hold a secret
	}
	bucket, prefix, _ := strings.Cut(rest, "/")
	return Config{
		Bucket:          bucket,
		Prefix:          prefix,
		Endpoint:        cmp.Or(getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL")),
		Region:          cmp.Or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION")),
		AccessKeyID:     getenv("AWS_ACCESS_KEY_ID"),
		SecretAccessKey: getenv("AWS_SECRET_ACCESS_KEY"),
		SessionToken:    getenv("AWS_SESSION_TOKEN"),
	}, nil
}
