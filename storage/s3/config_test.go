package s3

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/diag"
)

func TestConfigFromAURLAndTheEnvironment(t *testing.T) {
	environment := map[string]string{
		"AWS_ENDPOINT_URL": "http://127.0.0.1:1", "AWS_ENDPOINT_URL_S3": "http://127.0.0.1:2", "AWS_DEFAULT_REGION": "r",
		"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": "token",
	}
	getenv := func(key string) string { return environment[key] }
	config, err := configOf("s3://state/a b/100%/", getenv)
	require.NoError(t, err)
	assert.Equal(t, Config{
		Bucket: "state", Prefix: "a b/100%/", Endpoint: "http://127.0.0.1:2", Region: "r", AccessKeyID: "id", SecretAccessKey: "secret", SessionToken: "token",
	}, config)
	s, err := New(config)
	require.NoError(t, err)
	assert.Equal(t, "s3://state/a b/100%", s.String())

	for _, address := range []string{"state/a", "s3://id:hunter2/x@state/a", "s3://state/a?key=hunter2"} {
		_, err := configOf(address, getenv)
		require.ErrorIs(t, err, diag.ErrInvalid)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestBadConfigsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Config){
		`bucket ""`:      func(c *Config) { c.Bucket = "" },
		"http:// or":     func(c *Config) { c.Endpoint = "127.0.0.1:1" },
		"at most a port": func(c *Config) { c.Endpoint = "http://id:hunter2@127.0.0.1:1" },
		"at least 100ms": func(c *Config) { c.Lease = time.Millisecond },
		"needs both":     func(c *Config) { c.AccessKeyID = "" },
	} {
		config := Config{Bucket: "state", Endpoint: "http://127.0.0.1:1", AccessKeyID: "id", SecretAccessKey: "hunter2"}
		spoil(&config)
		_, err := New(config)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
