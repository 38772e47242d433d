package avro

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	av "github.com/twmb/avro"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/keystore"
)

const (
	registryPatience = 30 * time.Second
	longestAnswer    = 16 << 20
	mostReferences   = 1000
	registryMedia    = "application/vnd.schemaregistry.v1+json"
)

// registry is a client of a Confluent Schema Registry. It is asked once for each schema, so it keeps no connection.
type registry struct {
	servers []server
	stores  keystore.Stores
}

type server struct {
	url           string // with no user or password
	authorization string
}

// newRegistry reads the options. Its errors show none of them, since even the URL may hold a password.
func newRegistry(options *connectors.Options, prefix string) (*registry, error) {
	r := &registry{stores: keystore.Read(options, prefix+"ssl.")}
	options.Choice(prefix+"basic-auth.credentials-source", "USER_INFO", "URL")
	options.Choice(prefix+"bearer-auth.credentials-source", "STATIC_TOKEN")
	userInfo, token := options.Text(prefix+"basic-auth.user-info", ""), options.Text(prefix+"bearer-auth.token", "")
	if userInfo != "" && token != "" {
		return nil, diag.Errorf(diag.ErrInvalid, "give only one of '%[1]sbasic-auth.user-info' and '%[1]sbearer-auth.token'", prefix)
	}
	list, _ := lookupEither(options, prefix, "url")
	for text := range strings.SplitSeq(list, ",") {
		address, err := url.Parse(strings.TrimSpace(text))
		switch {
		case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" ||
			strings.Contains(address.Path+address.RawQuery+address.Fragment, "@"): // which is a password that was not escaped
			return nil, diag.Errorf(diag.ErrInvalid, "'%surl' must be the schema registry's http:// or https:// URL, or several with commas between", prefix)
		case address.Scheme == "http" && r.stores.Given():
			return nil, diag.Errorf(diag.ErrInvalid, "there are '%[1]sssl.*' stores, but nothing is encrypted unless '%[1]surl' starts with https://", prefix)
		}
		s := server{authorization: authorization(address.User, userInfo, token)}
		address.User, address.RawQuery, address.Fragment = nil, "", ""
		s.url = strings.TrimSuffix(address.String(), "/")
		r.servers = append(r.servers, s)
	}
	return r, nil
}

func authorization(inURL *url.Userinfo, userInfo, token string) string {
	if password, ok := inURL.Password(); ok && userInfo == "" {
		userInfo = inURL.Username() + ":" + password
	}
	switch {
	case token != "":
		return "Bearer " + token
	case userInfo != "":
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(userInfo))
	}
	return ""
}

// entry is what the registry is told, or answers, about a schema.
type entry struct {
	Schema     string      `json:"schema"`
	ID         *uint32     `json:"id,omitempty"`
	Type       string      `json:"schemaType,omitempty"`
	References []reference `json:"references,omitempty"`
	// Message explains an error.
	Message string `json:"message,omitempty"`
}

type reference struct {
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

// fetch returns the schema with a number.
func (r *registry) fetch(ctx context.Context, id uint32) (*av.Schema, error) {
	return r.parse(ctx, fmt.Sprint("/schemas/ids/", id), &av.SchemaCache{}, map[reference]bool{})
}

// parse reads a schema after those that it refers to, whose named types the cache then knows.
func (r *registry) parse(ctx context.Context, path string, named *av.SchemaCache, seen map[reference]bool) (*av.Schema, error) {
	found, err := r.ask(ctx, http.MethodGet, path, nil)
	if err != nil {
		return nil, err
	}
	if cmp.Or(found.Type, "AVRO") != "AVRO" {
		return nil, fmt.Errorf("it is %s, not Avro", diag.Quote(found.Type))
	}
	for _, other := range found.References {
		if seen[other] {
			continue
		}
		if seen[other] = true; len(seen) > mostReferences {
			return nil, diag.Errorf(diag.ErrLimit, "it refers to more than %d others", mostReferences)
		}
		if _, err := r.parse(ctx, fmt.Sprint(subjectPath(other.Subject), "/versions/", other.Version), named, seen); err != nil {
			return nil, err
		}
	}
	return named.Parse(found.Schema, rawDecimals())
}

func subjectPath(subject string) string { return "/subjects/" + url.PathEscape(subject) }

// identify returns the number of a schema of a subject, and may register it first.
func (r *registry) identify(ctx context.Context, subject string, schema *av.Schema, register bool) (uint32, error) {
	question, err := json.Marshal(entry{Schema: schema.String()})
	if err != nil {
		return 0, err
	}
	path := subjectPath(subject)
	if register {
		path += "/versions"
	}
	found, err := r.ask(ctx, http.MethodPost, path, question)
	switch {
	case err != nil:
		return 0, err
	case found.ID == nil:
		return 0, errors.New("the schema registry's answer has no id")
	}
	return *found.ID, nil
}

// ask tries each server until one has an answer.
func (r *registry) ask(ctx context.Context, method, path string, body []byte) (answer entry, _ error) {
	secure, err := r.stores.Config()
	if err != nil {
		return answer, err
	}
	client := &http.Client{Timeout: registryPatience, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, DisableKeepAlives: true}}
	for _, s := range r.servers {
		if answer, err = s.ask(ctx, client, method, path, body); !errors.Is(err, connectors.ErrTransient) {
			break
		}
	}
	return answer, err
}

func (s server) ask(ctx context.Context, client *http.Client, method, path string, body []byte) (answer entry, _ error) {
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	request.Header.Set("Content-Type", registryMedia)
	request.Header.Set("Accept", registryMedia+", application/json")
	if s.authorization != "" {
		request.Header.Set("Authorization", s.authorization)
	}
	response, err := client.Do(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return answer, err
	} else if err != nil {
		return answer, connectors.Transient(err)
	}
	defer func() { _ = response.Body.Close() }() // it is only read
	text, err := io.ReadAll(io.LimitReader(response.Body, longestAnswer))
	if err != nil {
		return answer, connectors.Transient(fmt.Errorf("reading from the schema registry at %s: %w", s.url, err))
	}
	err = json.Unmarshal(text, &answer)
	switch status := response.StatusCode; {
	case status != http.StatusOK:
		err = fmt.Errorf("the schema registry at %s answered %s", s.url, strings.TrimSuffix(response.Status+": "+answer.Message, ": "))
		if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
			err = connectors.Transient(err)
		}
	case err != nil:
		err = fmt.Errorf("%s does not answer as a schema registry would: %w", s.url, err)
	}
	return answer, err
}
