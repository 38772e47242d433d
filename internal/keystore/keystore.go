// Package keystore makes TLS settings from the options by which Java programs name their trust and key stores.
package keystore

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
)

// Stores says whom a client trusts and who it is. Its errors show no password and no key.
type Stores struct {
	prefix      string
	trust, keys store
}

// store is PEM or PKCS #12, either in a file or in the options themselves.
type store struct{ location, password, inline string }

// Read looks up the options that start with a prefix such as "properties.ssl.". It opens no file.
func Read(options *connectors.Options, prefix string) Stores {
	text := func(key string) string { return options.Text(prefix+key, "") }
	s := Stores{
		prefix: prefix,
		trust:  store{text("truststore.location"), text("truststore.password"), text("truststore.certificates")},
		keys:   store{location: text("keystore.location"), password: cmp.Or(text("keystore.password"), text("key.password"))},
	}
	if key, chain := text("keystore.key"), text("keystore.certificate.chain"); key+chain != "" {
		s.keys.inline = key + "\n" + chain
	}
	// A store's first bytes tell its type. Java's own tools write PKCS #12 even to a file that is called JKS.
	options.Choice(prefix+"truststore.type", "PKCS12", "PEM", "JKS")
	options.Choice(prefix+"keystore.type", "PKCS12", "PEM", "JKS")
	return s
}

// Given reports whether the options name a store.
func (s Stores) Given() bool { return s.trust.given() || s.keys.given() }

func (s store) given() bool { return s.location != "" || s.inline != "" }

// Config reads the stores. Without a trust store, the system's certificate authorities are trusted.
func (s Stores) Config() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.trust.given() {
		var err error
		if config.RootCAs, err = s.trust.authorities(); err != nil {
			return nil, diag.Errorf(diag.ErrInvalid, "cannot use '%struststore.*': %w", s.prefix, err)
		}
	}
	if s.keys.given() {
		identity, err := s.keys.identity()
		if err != nil {
			return nil, diag.Errorf(diag.ErrInvalid, "cannot use '%skeystore.*': %w", s.prefix, err)
		}
		config.Certificates = []tls.Certificate{identity}
	}
	return config, nil
}

func (s store) load() (data []byte, isPEM bool, err error) {
	const jksMagic = "\xfe\xed\xfe\xed"
	switch {
	case s.inline != "" && s.location != "":
		return nil, false, errors.New("it has both a location and contents")
	case s.inline != "":
		return refold(s.inline), true, nil
	}
	if data, err = os.ReadFile(s.location); bytes.HasPrefix(data, []byte(jksMagic)) {
		err = fmt.Errorf("%s is a JKS store: convert it with keytool -importkeystore -deststoretype PKCS12", s.location)
	}
	return data, bytes.Contains(data, []byte("-----BEGIN ")), err
}

// refold gives PEM its line breaks back, which Java does not need and so an option often lacks.
func refold(text string) []byte {
	const dashes = "-----"
	var folded []byte
	for i, part := range bytes.Split([]byte(text), []byte(dashes)) {
		if i%2 == 1 {
			folded = fmt.Appendf(folded, "\n%s%s%s\n", dashes, part, dashes)
		} else {
			folded = append(folded, bytes.Join(bytes.Fields(part), nil)...)
		}
	}
	return folded
}

func (s store) authorities() (*x509.CertPool, error) {
	data, isPEM, err := s.load()
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if isPEM {
		if !pool.AppendCertsFromPEM(data) {
			return nil, errors.New("it holds no certificate")
		}
		return pool, nil
	}
	certificates, err := pkcs12.DecodeTrustStore(data, s.password)
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool, err
}

func (s store) identity() (tls.Certificate, error) {
	data, isPEM, err := s.load()
	switch {
	case err != nil:
		return tls.Certificate{}, err
	case isPEM && bytes.Contains(data, []byte("BEGIN ENCRYPTED")):
		return tls.Certificate{}, errors.New("its PEM key is encrypted: decrypt it, or put it in a PKCS #12 store")
	case isPEM:
		return tls.X509KeyPair(data, data)
	}
	key, leaf, issuers, err := pkcs12.DecodeChain(data, s.password)
	if err != nil {
		return tls.Certificate{}, err
	}
	identity := tls.Certificate{PrivateKey: key, Leaf: leaf, Certificate: [][]byte{leaf.Raw}}
	for _, issuer := range issuers {
		identity.Certificate = append(identity.Certificate, issuer.Raw)
	}
	return identity, nil
}
