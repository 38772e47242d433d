package kafka

import (
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/format/option"
)

// The values of 'scan.startup.mode' and 'scan.bounded.mode'.
const (
	atEarliest  = "earliest-offset"
	atLatest    = "latest-offset"
	atGroup     = "group-offsets"
	atTimestamp = "timestamp"
	atSpecific  = "specific-offsets"
	unbounded   = "unbounded"
)

// The values of 'properties.auto.offset.reset'.
const (
	resetNever    = "none"
	resetEarliest = "earliest"
	resetLatest   = "latest"
)

// scanOptions say what a source reads.
type scanOptions struct {
	start, end limit
	group      string
	commits    bool // to the group
	reset      string
	// uncommitted reads the records of open and aborted transactions too.
	uncommitted bool
	discovery   time.Duration // or 0 for never
	fetching    []kgo.Opt
}

// limit is where reading starts or ends.
type limit struct {
	mode    string
	millis  int64
	offsets map[int32]int64
}

func readScanOptions(options *connectors.Options, upsert, checkpointed bool) scanOptions {
	option.Accept(options, "scan.parallelism")
	p := properties{options}
	s := scanOptions{
		start:       limit{mode: atEarliest}, // a table is only whole if it is read from its start
		end:         readLimit(options, "scan.bounded.", unbounded, atLatest, atGroup, atTimestamp, atSpecific),
		group:       p.text("group.id", ""),
		reset:       p.choice("auto.offset.reset", resetNever, resetEarliest, resetLatest),
		uncommitted: p.choice("isolation.level", "read_committed", "read_uncommitted") == "read_uncommitted",
		discovery:   options.Duration("scan.topic-partition-discovery.interval", 5*time.Minute),
		fetching:    p.fetchOptions(),
	}
	onCheckpoint, onRead := p.flag("commit.offsets.on.checkpoint", true), p.flag("enable.auto.commit", false)
	s.commits = s.group != "" && (checkpointed && onCheckpoint || !checkpointed && onRead)
	for _, key := range []string{"partition.discovery.interval.ms", "flink.partition-discovery.interval-millis"} {
		if _, given := p.lookup(key); given {
			p.refuse(key, errors.New("use 'scan.topic-partition-discovery.interval'"))
		}
	}
	if upsert {
		options.Choice("scan.startup.mode", atEarliest)
	} else {
		s.start = readLimit(options, "scan.startup.", atGroup, atEarliest, atLatest, atTimestamp, atSpecific)
	}
	return s
}

var specificOffset = regexp.MustCompile(`^partition:\s*(\d{1,9})\s*,\s*offset:\s*(\d{1,18})$`)

func readLimit(options *connectors.Options, prefix string, modes ...string) limit {
	millisKey, offsetsKey := prefix+"timestamp-millis", prefix+"specific-offsets"
	l := limit{mode: options.Choice(prefix+"mode", modes...), millis: options.Int(millisKey, 0), offsets: map[int32]int64{}}
	for key, mode := range map[string]string{millisKey: atTimestamp, offsetsKey: atSpecific} {
		if l.mode == mode {
			options.Require(key)
		}
	}
	if l.millis < 0 {
		options.Refuse(millisKey, errors.New("want milliseconds since 1970"))
	}
	for _, pair := range splitList(options.Text(offsetsKey, ""), ";") {
		parts := specificOffset.FindStringSubmatch(pair)
		if parts == nil {
			options.Refuse(offsetsKey, errors.New("want a list such as 'partition:0,offset:42;partition:1,offset:300'"))
			break
		}
		// The pattern has left nothing that could fail.
		index, _ := strconv.ParseInt(parts[1], 10, 32)
		l.offsets[int32(index)], _ = strconv.ParseInt(parts[2], 10, 64)
	}
	return l
}

func (s *scanOptions) isolation() kgo.IsolationLevel {
	if s.uncommitted {
		return kgo.ReadUncommitted()
	}
	return kgo.ReadCommitted()
}
