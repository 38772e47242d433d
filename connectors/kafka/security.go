package kafka

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/freshet-sql/freshet/internal/keystore"
)

// security is how a client and its brokers know each other.
type security struct {
	encrypted      bool
	stores         keystore.Stores
	anyHost        bool
	oldest, newest uint16         // versions of TLS
	mechanism      sasl.Mechanism // nil without SASL
}

func readSecurity(p properties) (s security, err error) {
	protocol := p.choice("security.protocol", "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
	s.encrypted, s.stores = strings.HasSuffix(protocol, "SSL"), keystore.Read(p.options, propertyPrefix+"ssl.")
	s.anyHost = p.choice("ssl.endpoint.identification.algorithm", "https", "") == ""
	s.readVersions(p)
	mechanism := p.choice("sasl.mechanism", "", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
	login, hasLogin := p.lookup("sasl.jaas.config")
	switch signsIn := strings.HasPrefix(protocol, "SASL"); {
	case s.stores.Given() && !s.encrypted:
		return s, invalid("there are 'properties.ssl.*' stores, but nothing is encrypted unless 'properties.security.protocol' is 'SSL' or 'SASL_SSL'")
	case hasLogin && !signsIn:
		return s, invalid("'properties.sasl.jaas.config' is not used unless 'properties.security.protocol' is 'SASL_SSL' or 'SASL_PLAINTEXT'")
	case signsIn:
		s.mechanism, err = newMechanism(mechanism, login)
	}
	return s, err
}

func (s *security) readVersions(p properties) {
	const newer, older, enabled = "TLSv1.3", "TLSv1.2", "ssl.enabled.protocols"
	versions := splitList(p.text(enabled, older+","+newer), ",")
	s.oldest, s.newest = tls.VersionTLS13, tls.VersionTLS12
	if slices.Contains(versions, older) {
		s.oldest = tls.VersionTLS12
	}
	if p.choice("ssl.protocol", newer, "TLS", older) != older && slices.Contains(versions, newer) {
		s.newest = tls.VersionTLS13
	}
	if s.oldest > s.newest {
		p.refuse(enabled, errors.New("want TLSv1.2 or TLSv1.3, no newer than 'properties.ssl.protocol'"))
	}
}

const jaasSetting = `\s+([\w.]+)\s*=\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s;"']+)`

var (
	jaasEntry    = regexp.MustCompile(`^\s*[\w.]*(?:Plain|Scram)LoginModule\s+(?i:required|requisite|sufficient|optional)((?:` + jaasSetting + `)*)\s*;?\s*$`)
	jaasSettings = regexp.MustCompile(jaasSetting)
	jaasEscape   = regexp.MustCompile(`\\(.)`)
)

// newMechanism reads a JAAS entry. Its errors show no part of that, since any part might be a misplaced password.
func newMechanism(name, login string) (sasl.Mechanism, error) {
	if name == "" {
		return nil, invalid("'properties.sasl.mechanism' must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
	}
	settings := map[string]string{}
	if entry := jaasEntry.FindStringSubmatch(login); entry != nil {
		for _, setting := range jaasSettings.FindAllStringSubmatch(entry[1], -1) {
			value := setting[2]
			if value[0] == '"' || value[0] == '\'' {
				value = jaasEscape.ReplaceAllString(value[1:len(value)-1], "$1")
			}
			settings[setting[1]] = value
		}
	}
	user, password := settings["username"], settings["password"]
	if user == "" || password == "" {
		return nil, invalid(`'properties.sasl.jaas.config' must be a PlainLoginModule or ScramLoginModule, then: required username="..." password="...";`)
	}
	salted := scram.Auth{User: user, Pass: password, IsToken: strings.EqualFold(settings["tokenauth"], "true")}
	switch name {
	case "SCRAM-SHA-256":
		return salted.AsSha256Mechanism(), nil
	case "SCRAM-SHA-512":
		return salted.AsSha512Mechanism(), nil
	}
	return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
}

// options reads the stores afresh, so that a new connection finds a renewed certificate.
func (s *security) options() (options []kgo.Opt, _ error) {
	if s.mechanism != nil {
		options = append(options, kgo.SASL(s.mechanism))
	}
	if !s.encrypted {
		return options, nil
	}
	config, err := s.stores.Config()
	if err != nil {
		return nil, err
	}
	if config.MinVersion, config.MaxVersion = s.oldest, s.newest; s.anyHost {
		skipHostCheck(config)
	}
	return append(options, kgo.DialTLSConfig(config)), nil
}

// skipHostCheck accepts a certificate for any name, as long as a trusted authority has signed it.
func skipHostCheck(config *tls.Config) {
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		chain := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
		for _, issuer := range state.PeerCertificates[1:] {
			chain.Intermediates.AddCert(issuer)
		}
		if _, err := state.PeerCertificates[0].Verify(chain); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
}
