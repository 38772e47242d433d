package avro_test

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	ft "github.com/freshet-sql/freshet/internal/format/formattest"
	"github.com/freshet-sql/freshet/internal/keystore/keystoretest"
	"github.com/freshet-sql/freshet/internal/types"
)

type object = map[string]any

// registry is a mock of Confluent's. A schema's number is its index, and so is its version.
type registry struct {
	*httptest.Server
	mutex   sync.Mutex
	entries []object
	// asked has each request, and its authorization.
	asked []string
}

func newRegistry(t *testing.T, entries ...object) *registry {
	r, routes := &registry{entries: entries}, http.NewServeMux()
	answer := func(w http.ResponseWriter, id int) {
		if id < 0 || id >= len(r.entries) {
			http.Error(w, `{"error_code":40403,"message":"Schema not found"}`, http.StatusNotFound)
			return
		}
		r.entries[id]["id"] = id
		assert.NoError(t, json.NewEncoder(w).Encode(r.entries[id]))
	}
	get := func(w http.ResponseWriter, request *http.Request) {
		id, err := strconv.Atoi(request.PathValue("id"))
		assert.NoError(t, err)
		answer(w, id)
	}
	post := func(w http.ResponseWriter, request *http.Request) {
		var entry object
		assert.NoError(t, json.NewDecoder(request.Body).Decode(&entry))
		if strings.HasSuffix(request.URL.Path, "/versions") {
			r.entries = append(r.entries, entry)
		}
		answer(w, slices.IndexFunc(r.entries, func(other object) bool { return other["schema"] == entry["schema"] }))
	}
	routes.HandleFunc("GET /schemas/ids/{id}", get)
	routes.HandleFunc("GET /subjects/{subject}/versions/{id}", get)
	routes.HandleFunc("POST /subjects/{subject}", post)
	routes.HandleFunc("POST /subjects/{subject}/versions", post)
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.asked = append(r.asked, strings.TrimSpace(request.Method+" "+request.URL.EscapedPath()+" "+request.Header.Get("Authorization")))
		routes.ServeHTTP(w, request)
	}))
	t.Cleanup(r.Close)
	return r
}

func startRegistry(t *testing.T, entries ...object) *registry {
	r := newRegistry(t, entries...)
	r.Start()
	return r
}

func framed(id byte, body []byte) []byte { return append([]byte{0, 0, 0, 0, id}, body...) }

func TestTheSchemaIsRegisteredAsFlinkDerivesIt(t *testing.T) {
	r := startRegistry(t, object{"schema": `"int"`})
	fields := ft.Fields("id at who", types.BigInt, types.Timestamp(3), types.Row(people[1]))
	fields[0].NotNull = true
	codec := ft.NewMessages(t, confluent, fields, ft.Options{"url": r.URL})
	messages, err := codec.Write(batchOf(t, fields, row{1, nil, nil}, row{2, nil, row{"a"}}))
	require.NoError(t, err)
	assert.Equal(t, framed(1, []byte{2, 0, 0}), messages[0])
	assert.JSONEq(t, `{"type":"record","name":"record","namespace":"org.apache.flink.avro.generated","fields":[
		{"name":"id","type":"long"},
		{"name":"at","type":["null",{"type":"long","logicalType":"timestamp-millis"}],"default":null},
		{"name":"who","default":null,"type":["null",{"type":"record","name":"record_who","fields":[
			{"name":"name","type":["null","string"],"default":null}]}]}]}`, r.entries[1]["schema"].(string))
	out, err := codec.Read(messages...)
	require.NoError(t, err)
	assert.Equal(t, []string{"1|NULL|NULL", "2|NULL|(a)"}, out.Rows())
	assert.Equal(t, []string{"POST /subjects/t-value/versions", "GET /schemas/ids/1"}, r.asked)

	lookOnly := ft.Options{"url": r.URL, "subject": "a/b", "auto.register.schemas": "false"}
	_, err = ft.NewMessages(t, confluent, fields, lookOnly).Write(batchOf(t, fields, row{1, nil, nil}))
	require.NoError(t, err)
	assert.Equal(t, "POST /subjects/a%2Fb", r.asked[2])
	_, err = ft.NewMessages(t, confluent, people, lookOnly).Write(batchOf(t, people, row{1, nil}))
	require.ErrorContains(t, err, "404 Not Found: Schema not found")
}

func TestSchemasEvolve(t *testing.T) {
	const (
		first  = `{"type":"record","name":"P","fields":[{"name":"id","type":"int"}]}`
		name   = `{"type":"enum","name":"Name","symbols":["ann","bob"]}`
		second = `{"type":"record","name":"P","fields":[{"name":"x","type":["int","string"]},{"name":"name","type":"Name"},{"name":"id","type":"long"}]}`
	)
	r := startRegistry(t, object{"schema": first}, object{"schema": name},
		object{"schema": second, "references": []object{{"name": "Name", "subject": "names", "version": 1}}},
		object{"schema": "syntax = 3;", "schemaType": "PROTOBUF"})
	lenient := ft.NewMessages(t, confluent, people, ft.Options{"url": r.URL, "ignore-parse-errors": "true"})
	out, err := lenient.Read(framed(0, []byte{2}), framed(2, []byte{0, 0, 2, 4}), []byte("{}"), framed(0, []byte{6}))
	require.NoError(t, err)
	assert.Equal(t, []string{`1|NULL`, `2|"bob"`, `3|NULL`}, out.Rows())
	assert.Equal(t, []string{`the message "{}" does not start with the number of a schema`}, out.Rejects)

	// Getting past these would skip every message that has the schema.
	for id, fault := range map[byte]string{1: "schema 1: it does not fit the table", 3: `schema 3: it is "PROTOBUF", not Avro`, 9: "Schema not found"} {
		_, err := lenient.Read(framed(id, []byte{0}))
		require.ErrorContains(t, err, fault)
		require.NotErrorIs(t, err, connectors.ErrTransient)
	}

	const given = `{"type":"record","name":"P","fields":[{"name":"id","type":"long"},{"name":"name","type":"string","default":"anon"}]}`
	resolved := ft.NewMessages(t, confluent, people, ft.Options{"url": r.URL, "schema": given})
	out, err = resolved.Read(framed(0, []byte{2}))
	require.NoError(t, err)
	assert.Equal(t, []string{`1|"anon"`}, out.Rows())
	out, err = resolved.ReadColumns([]int{1}, framed(0, []byte{2}))
	require.NoError(t, err)
	assert.Equal(t, []string{`"anon"`}, out.Rows())
}

func TestDebeziumEnvelopes(t *testing.T) {
	const schema = `{"type":"record","name":"Envelope","fields":[
		{"name":"before","type":["null",{"type":"record","name":"Value","fields":[{"name":"id","type":"int"},{"name":"name","type":"string"}]}],"default":null},
		{"name":"after","type":["null","Value"],"default":null},{"name":"op","type":"string"},{"name":"ts_ms","type":"long","default":0}]}`
	r := startRegistry(t, object{"schema": schema})
	a, b := object{"id": 1, "name": "a"}, object{"id": 1, "name": "b"}
	message := func(envelope object) []byte { return framed(0, encode(t, schema, envelope)) }
	codec := ft.NewMessages(t, debezium, people, ft.Options{"url": r.URL})
	assert.Equal(t, changelog.Retract, codec.Mode())
	out, err := codec.Read(message(object{"op": "r", "after": a}), message(object{"op": "u", "before": a, "after": b}), message(object{"op": "d", "before": b}), nil)
	require.NoError(t, err)
	assert.Equal(t, []string{`1|"a"`, `-U 1|"a"`, `+U 1|"b"`, `-D 1|"b"`}, out.Rows())

	written, err := codec.Write(out.Batches[0])
	require.NoError(t, err)
	out, err = codec.Read(written...)
	require.NoError(t, err)
	assert.Equal(t, []string{`1|"a"`, `-D 1|"a"`, `1|"b"`, `-D 1|"b"`}, out.Rows())

	for fault, envelope := range map[string]object{"REPLICA IDENTITY": {"op": "u", "after": a}, `"after"`: {"op": "u", "before": a}, `"t"`: {"op": "t"}} {
		out, err = codec.Read(message(envelope))
		require.ErrorContains(t, err, fault)
		assert.Empty(t, out.Rows())
	}
}

func TestARegistryThatIsDown(t *testing.T) {
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer down.Close()
	withPassword := strings.Replace(down.URL, "//", "//ann:hunter2@", 1)
	_, err := ft.NewMessages(t, confluent, people[:1], ft.Options{"url": withPassword, "ignore-parse-errors": "true"}).Read(framed(0, []byte{2}))
	require.ErrorIs(t, err, connectors.ErrTransient)
	assert.NotContains(t, err.Error(), "hunter2")

	up := startRegistry(t, object{"schema": `"int"`})
	out, err := ft.NewMessages(t, confluent, people[:1], ft.Options{"url": withPassword + "," + up.URL}).Read(framed(0, []byte{2}))
	require.NoError(t, err)
	assert.Equal(t, []string{"1"}, out.Rows())
	assert.Equal(t, []string{"GET /schemas/ids/0"}, up.asked)

	for _, url := range []string{"", "ann:hunter2@" + down.Listener.Addr().String(), strings.Replace(withPassword, "hunter2", "1/hunter2", 1)} {
		_, err := ft.TryMessages(t, confluent, people, ft.Options{"url": url}, false)
		require.ErrorContains(t, err, "must be the schema registry's")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestSigningInToTheRegistry(t *testing.T) {
	server, client := keystoretest.New(t, net.IPv4(127, 0, 0, 1)), keystoretest.New(t)
	r := newRegistry(t, object{"schema": `"int"`})
	r.TLS = server.Server(client)
	r.StartTLS()
	for _, c := range []struct{ key, value, want string }{
		{"basic-auth.user-info", "ann:pw", "Basic YW5uOnB3"},
		{"url", strings.Replace(r.URL, "//", "//ann:pw@", 1), "Basic YW5uOnB3"},
		{"bearer-auth.token", "token", "Bearer token"},
	} {
		options := ft.Options{
			"url": r.URL, "ssl.truststore.location": server.TrustStore("a"), "ssl.truststore.password": "a",
			"ssl.keystore.location": client.KeyStore("b"), "ssl.keystore.password": "b",
		}
		options[c.key] = c.value
		_, err := ft.NewMessages(t, confluent, people[:1], options).Read(framed(0, []byte{2}))
		require.NoError(t, err)
		assert.Equal(t, "GET /schemas/ids/0 "+c.want, r.asked[len(r.asked)-1])
	}
}
