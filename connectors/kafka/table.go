package kafka

import (
	"cmp"
	"errors"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/option"
)

// table is what a source and a sink have in common.
type table struct {
	connectors.Table
	upsert, writing bool

	// The table has either topics or a pattern.
	topics  []string
	pattern *regexp.Regexp

	key, value part
	cluster    cluster
	scan       scanOptions
	delivery   deliveryOptions
}

// part is the key or the value of a record.
type part struct {
	codec connectors.MessageCodec // nil if records have no key
	// columns are the positions in the table of the fields that it holds.
	columns  []int
	fields   []changelog.Field
	metadata []changelog.Field // that its format offers
}

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

var errTopicName = errors.New("a topic's name has up to 249 letters, digits, dots, underscores and hyphens")

func invalid(format string, args ...any) error { return diag.Errorf(diag.ErrInvalid, format, args...) }

// read takes in the options, both those for reading and those for writing.
func (t *table) read(formats []connectors.Format) (err error) {
	t.Zone, t.Logger = cmp.Or(t.Zone, time.UTC), cmp.Or(t.Logger, slog.New(slog.DiscardHandler)).With("table", t.Name)
	t.scan, t.delivery = readScanOptions(t.Options, t.upsert, t.Checkpointed), readDeliveryOptions(t.Options, t.upsert)
	if t.cluster, err = readCluster(t.Options); err != nil {
		return err
	}
	if len(t.PartitionKeys) > 0 {
		return invalid("a Kafka table cannot be PARTITIONED BY columns; records with the same 'key.fields' go to the same partition")
	}
	if err := t.readTopics(); err != nil {
		return err
	}
	if err := t.readKey(formats); err != nil {
		return err
	}
	return t.readValue(formats)
}

func (t *table) readTopics() error {
	list, listed := t.Options.Lookup("topic")
	if _, matched := t.Options.Lookup("topic-pattern"); listed == matched {
		return invalid("want exactly one of the options 'topic' and 'topic-pattern'")
	}
	if t.pattern = option.Pattern(t.Options, "topic-pattern"); !listed {
		return nil
	}
	t.topics = slices.Compact(slices.Sorted(slices.Values(splitList(list, ";"))))
	if len(t.topics) == 0 || slices.ContainsFunc(t.topics, func(name string) bool { return !topicName.MatchString(name) }) {
		t.Options.Refuse("topic", errors.New(errTopicName.Error()+", and ; goes between several"))
	}
	return nil
}

func splitList(list, separator string) (items []string) {
	for item := range strings.SplitSeq(list, separator) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (t *table) hasTopic(name string) bool {
	return slices.Contains(t.topics, name) || t.pattern != nil && t.pattern.MatchString(name)
}

func (t *table) keyColumns() ([]int, error) {
	if t.upsert {
		if len(t.PrimaryKey) == 0 {
			return nil, invalid("an upsert-kafka table needs a PRIMARY KEY, which is its records' key")
		}
		return t.PrimaryKey, nil
	}
	var columns []int
	for _, name := range splitList(t.Options.Text("key.fields", ""), ";") {
		at := slices.IndexFunc(t.Columns, func(c connectors.Column) bool { return c.Name == name && c.Metadata == "" })
		if at < 0 || slices.Contains(columns, at) {
			return nil, invalid("'key.fields' names %s, which is not a physical column or is named twice", diag.Quote(name))
		}
		columns = append(columns, at)
	}
	return columns, nil
}

func (t *table) readKey(formats []connectors.Format) (err error) {
	if t.key.columns, err = t.keyColumns(); err != nil {
		return err
	}
	prefix := t.Options.Text("key.fields-prefix", "")
	if _, formatted := t.Options.Lookup("key.format"); len(t.key.columns) == 0 {
		if formatted {
			return invalid("'key.format' needs 'key.fields', to say which columns are in the key")
		}
		return nil
	}
	for _, column := range t.key.columns {
		field := t.Columns[column].Field
		if !strings.HasPrefix(field.Name, prefix) {
			return invalid("the key column %s does not start with the 'key.fields-prefix' %s", diag.Quote(field.Name), diag.Quote(prefix))
		}
		field.Name = field.Name[len(prefix):]
		t.key.fields = append(t.key.fields, field)
	}
	if err := t.fit(&t.key, "key.format", "-key", formats); err != nil {
		return err
	}
	if t.key.codec.Mode() != changelog.Append {
		return invalid("'key.format' cannot be a change-data format")
	}
	return nil
}

func (t *table) readValue(formats []connectors.Format) error {
	exceptKey := t.Options.Choice("value.fields-include", "ALL", "EXCEPT_KEY") == "EXCEPT_KEY"
	if !exceptKey && t.Options.Text("key.fields-prefix", "") != "" {
		return invalid("'key.fields-prefix' needs 'value.fields-include' = 'EXCEPT_KEY'")
	}
	for i, column := range t.Columns {
		if column.Metadata == "" && (!exceptKey || !slices.Contains(t.key.columns, i)) {
			t.value.columns, t.value.fields = append(t.value.columns, i), append(t.value.fields, column.Field)
		}
	}
	key := "value.format"
	_, long := t.Options.Lookup(key)
	if _, short := t.Options.Lookup("format"); short && long {
		return invalid("'format' is short for 'value.format': give only one of them")
	} else if short {
		key = "format"
	}
	if err := t.fit(&t.value, key, "-value", formats); err != nil {
		return err
	}
	switch inserts := t.value.codec.Mode() == changelog.Append; {
	case t.upsert && !inserts:
		return invalid("an upsert-kafka table cannot have a change-data format; the 'kafka' connector can")
	case !t.upsert && inserts && len(t.PrimaryKey) > 0:
		return invalid("a kafka table whose format has only inserts cannot keep a PRIMARY KEY; use 'upsert-kafka' or a change-data format")
	}
	return nil
}

// fit gives a part the format that an option names.
func (t *table) fit(p *part, key, subjectSuffix string, formats []connectors.Format) error {
	format, err := option.Format(t.Options, key, formats)
	if err != nil {
		return err
	}
	config := connectors.FormatConfig{
		Fields: p.fields, Options: t.Options, Prefix: strings.TrimSuffix(key, "format") + format.Name + ".", Zone: t.Zone, Writing: t.writing,
	}
	if len(t.topics) == 1 {
		config.Subject = t.topics[0] + subjectSuffix
	}
	p.metadata = format.Metadata
	p.codec, err = format.NewMessageCodec(config)
	return err
}

func (t *table) mode() changelog.Mode {
	if t.upsert {
		return changelog.Upsert
	}
	return t.value.codec.Mode()
}
