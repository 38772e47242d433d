package kafka_test

import (
	"cmp"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/kafka"
	"github.com/freshet-sql/freshet/internal/keystore/keystoretest"
)

const (
	secret   = "hunter2"
	protocol = "properties.security.protocol"
	ssl      = "properties.ssl."
)

// connect plans and opens a sink. No error may show the secret.
func (b *broker) connect(changes ...pairs) error {
	table := b.words(changes...)
	sink, err := kafka.Connector().NewSink(table)
	if err = cmp.Or(err, table.Options.Err()); err == nil {
		var w connectors.Writer
		if w, err = sink.Open(b.t.Context()); err == nil {
			return w.Close()
		}
	}
	assert.NotContains(b.t, err.Error(), secret)
	return err
}

func signIn(mechanism, settings string) pairs {
	return pairs{
		protocol, "SASL_PLAINTEXT", "properties.sasl.mechanism", mechanism,
		"properties.sasl.jaas.config", "org.apache.kafka.common.security.scram.ScramLoginModule required " + settings,
	}
}

func TestSASL(t *testing.T) {
	t.Parallel()
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		b := newBroker(t, 1, kfake.EnableSASL(), kfake.Superuser(mechanism, "ann", secret+`"; x`))
		require.NoError(t, b.connect(signIn(mechanism, `username=ann password="`+secret+`\"; x";`)))
		require.Error(t, b.connect(signIn(mechanism, `username='ann' password='`+secret+`';`), pairs{"properties.default.api.timeout.ms", "200"}))
	}
	b := newBroker(t, 1)
	login := `username="ann" password="` + secret + `";`
	require.ErrorContains(t, b.connect(signIn("PLAIN", `username="ann" password="`+secret)), "must be a PlainLoginModule")
	require.ErrorContains(t, b.connect(signIn("GSSAPI", login)), "SCRAM-SHA-512")
	require.ErrorContains(t, b.connect(signIn("PLAIN", login), pairs{protocol, "-"}), "is not used unless")
}

func TestTLS(t *testing.T) {
	t.Parallel()
	server, client, stranger := keystoretest.New(t, net.IPv4(127, 0, 0, 1)), keystoretest.New(t), keystoretest.New(t)
	b := newBroker(t, 1, kfake.TLS(server.Server(client)), kfake.EnableSASL(), kfake.Superuser("PLAIN", "ann", secret))
	secure := slices.Concat(signIn("PLAIN", "username=ann password="+secret), pairs{protocol, "SASL_SSL"})
	trust := pairs{ssl + "truststore.location", server.TrustStore(secret), ssl + "truststore.password", secret}
	keys := pairs{ssl + "keystore.location", client.KeyStore(secret), ssl + "keystore.password", secret}
	oneLine := strings.NewReplacer("\n", " ").Replace

	require.NoError(t, b.connect(secure, trust, keys))
	require.NoError(t, b.connect(secure, pairs{
		ssl + "truststore.type", "PEM", ssl + "truststore.location", keystoretest.File(t, stranger.CertificatePEM()+server.CertificatePEM()),
		ssl + "keystore.key", oneLine(client.KeyPEM()), ssl + "keystore.certificate.chain", client.CertificatePEM(), ssl + "protocol", "TLSv1.2",
	}))
	for fault, options := range map[string]pairs{
		"unknown authority":      {ssl + "truststore.location", stranger.TrustStore(secret)},
		"password incorrect":     {ssl + "keystore.password", secret + "3"},
		"is a JKS store":         {ssl + "truststore.location", keystoretest.File(t, "\xfe\xed\xfe\xed")},
		"nothing is encrypted":   {protocol, "SASL_PLAINTEXT"},
		"not be safe to ignore":  {ssl + "cipher.suites", "TLS_AES_256_GCM_SHA384"},
		"want TLSv1.2 or TLSv1.": {ssl + "enabled.protocols", "TLSv1.1"},
	} {
		err := b.connect(secure, trust, keys, options)
		require.ErrorContains(t, err, fault)
		require.NotErrorIs(t, err, connectors.ErrTransient)
	}
}

func TestSkippingTheHostCheckStillChecksTheSigner(t *testing.T) {
	t.Parallel()
	nameless := keystoretest.New(t)
	b := newBroker(t, 1, kfake.TLS(nameless.Server()))
	trust := pairs{protocol, "SSL", ssl + "truststore.certificates", nameless.CertificatePEM()}
	anyHost := pairs{ssl + "endpoint.identification.algorithm", ""}
	require.ErrorContains(t, b.connect(trust), "cannot validate certificate for 127.0.0.1")
	require.NoError(t, b.connect(trust, anyHost))
	require.ErrorContains(t, b.connect(trust, anyHost, pairs{ssl + "truststore.certificates", keystoretest.New(t).CertificatePEM()}), "unknown authority")
}
