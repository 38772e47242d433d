// Package keystoretest makes certificates and stores for tests.
package keystoretest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"software.sslmate.com/src/go-pkcs12"
)

// Identity is a key with a certificate that it has signed itself.
type Identity struct {
	t           testing.TB
	key         *ecdsa.PrivateKey
	certificate *x509.Certificate
}

// New returns an identity for some addresses.
func New(t testing.TB, addresses ...net.IP) Identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IPAddresses: addresses, IsCA: true, BasicConstraintsValid: true,
	}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	certificate, err := x509.ParseCertificate(encoded)
	require.NoError(t, err)
	return Identity{t, key, certificate}
}

// Server returns the settings of a server that has the identity. If there are clients, it admits only those.
func (i Identity) Server(clients ...Identity) *tls.Config {
	config := &tls.Config{Certificates: []tls.Certificate{{PrivateKey: i.key, Certificate: [][]byte{i.certificate.Raw}}}, ClientCAs: x509.NewCertPool()}
	for _, client := range clients {
		config.ClientAuth = tls.RequireAndVerifyClientCert
		config.ClientCAs.AddCert(client.certificate)
	}
	return config
}

// CertificatePEM returns the certificate as text.
func (i Identity) CertificatePEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.certificate.Raw}))
}

// KeyPEM returns the key as text.
func (i Identity) KeyPEM() string {
	encoded, err := x509.MarshalPKCS8PrivateKey(i.key)
	require.NoError(i.t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

// TrustStore returns the path of a PKCS #12 store with the certificate.
func (i Identity) TrustStore(password string) string {
	data, err := pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{i.certificate}, password)
	require.NoError(i.t, err)
	return File(i.t, string(data))
}

// KeyStore returns the path of a PKCS #12 store with the key and the certificate.
func (i Identity) KeyStore(password string) string {
	data, err := pkcs12.Modern.Encode(i.key, i.certificate, nil, password)
	require.NoError(i.t, err)
	return File(i.t, string(data))
}

// File returns the path of a new file.
func File(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "store")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
