package diag_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/diag"
)

func TestRedactByKey(t *testing.T) {
	for _, key := range []string{
		"password", "PassWord", "pasword", "psasword", "db.pwd", "s3.secrte-key", "s3.secret-key", "properties.sasl.jaas.config",
		"properties.ssl.keystore.key", "avro-confluent.basic-auth.user-info", "avro-confluent.bearer-auth.token",
	} {
		assert.Equal(t, "******", diag.Redact(key, "x"), key)
	}
	for _, key := range []string{"username", "key.format", "key.fields", "fields.passenger.min", "path"} {
		assert.Equal(t, "x", diag.Redact(key, "x"), key)
	}
}

func TestRedactWithinAValue(t *testing.T) {
	for value, want := range map[string]string{
		"jdbc:mysql://bob:a@b/c?d@db:3306/shop":        "jdbc:mysql://bob:******@db:3306/shop",
		"jdbc:mysql://db/shop?user=bob&password=a&b@c": "jdbc:mysql://******",
		"jdbc:mysql://db/shop?user=bob&password=a&b":   "jdbc:mysql://db/shop?user=bob&password=******",
		"https://bob:x@db/?apiKey=y":                   "https://bob:******@db/?apiKey=******",
		"https://token@registry":                       "https://******@registry",
		"bob:x@tcp(db)/shop":                           "bob:******@tcp(db)/shop",
		`required username="bob" password="x";`:        `required username="bob" password=******`,
		"jdbc:postgresql://db:5432/shop?sslmode=allow": "jdbc:postgresql://db:5432/shop?sslmode=allow",
		"file:///mail/bob@example.com":                 "file:///mail/bob@example.com",
	} {
		assert.Equal(t, want, diag.Redact("url", value))
	}
}

func TestSourceLineHidesValuesAndKeepsColumns(t *testing.T) {
	for text, want := range map[string]string{
		`WITH ('connector' = 'jdbc', 'x' = 'é''b', 'y' = 'c') !`: `WITH ('connector' = 'jdbc', 'x' = '****', 'y' = '*') !`,
		`WITH ('x' = 'a'b', 'y' = 'c') !`:                        `WITH ('x' = *******************`,
		"WITH ('x' = 'a\nb c') !":                                `***') !`,
		`SET x = a b!`:                                           `SET x = ****`,
		`FROM t /*+ OPTIONS(x = 'a') */ !`:                       `FROM t /*+ OPTIONS(x = '*') */ !`,
		`SELECT ! -- password=a`:                                 `SELECT ! -- password=*`,
		`SELECT !, CONCAT('it''s', 'b') WHERE c = 'd' OR e = f`:  `SELECT !, CONCAT('it''s', 'b') WHERE c = 'd' OR e = f`,
	} {
		var placed *diag.Error
		require.ErrorAs(t, diag.Pos{Script: &diag.Script{Text: text}, Offset: strings.Index(text, "!")}.Errorf("no"), &placed)
		assert.Equal(t, want, placed.Source)
	}
}

func TestRedactHintsLeavesTheQuery(t *testing.T) {
	assert.Equal(t,
		`SELECT /*+ STATE_TTL('t' = '1d') */ * FROM t /*+ OPTIONS('x' = '******', 'y' = '******') */ WHERE password = 'c'`,
		diag.RedactHints(`SELECT /*+ STATE_TTL('t' = '1d') */ * FROM t /*+ OPTIONS('x' = 'a*/', 'y' = 'b') */ WHERE password = 'c'`))
}
