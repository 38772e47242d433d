package kafka_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var kills = flag.Int("kills", 4, "how often to kill the command that copies from Kafka to Kafka")

// TestKillsLoseAndRepeatNothing copies a growing topic to another, with a running count that depends on the job's state.
func TestKillsLoseAndRepeatNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the command")
	}
	t.Parallel()
	const partitions = 3
	program := filepath.Join(t.TempDir(), "freshet")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", program, "../../cmd/freshet").CombinedOutput()
	require.NoError(t, err, "%s", output)

	b := newBroker(t, partitions)
	job := &victim{t: t, program: program, script: fmt.Sprintf(
		"SET 'execution.checkpointing.dir' = '%s'; SET 'execution.checkpointing.interval' = '10 ms';\n", t.TempDir()) +
		b.table("i (lane INT, id INT)", endless) +
		b.table("o (id INT, n BIGINT, lane INT PRIMARY KEY NOT ENFORCED)", upserts, toOut, exactlyOnce) +
		"INSERT INTO o SELECT MAX(id), COUNT(*), lane FROM i GROUP BY lane",
	}
	b.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		job.notice(kmsg.Key(request.Key()))
		return nil, nil, false
	})
	stopFeeding := b.feed(partitions)

	// A kill comes as the broker gets some request, or a moment after. So it falls in every step of recovering and publishing.
	random := rand.New(rand.NewPCG(1, 2))
	moments := []kmsg.Key{kmsg.EndTxn, kmsg.Fetch, kmsg.EndTxn, kmsg.EndTxn, kmsg.InitProducerID}
	for kill := range *kills {
		m := &moment{request: moments[kill%len(moments)], after: time.Duration(random.IntN(2)*random.IntN(10_000)) * time.Microsecond}
		if m.request != kmsg.InitProducerID {
			m.skip = random.IntN(4)
		}
		job.runUntil(t.Context(), m)
	}
	each := stopFeeding()
	require.Positive(t, each)

	running, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		b.awaitLast(running, partitions, each)
	}()
	job.runUntil(running, &moment{request: -1})

	got, want := map[string][]string{}, map[string][]string{}
	for _, r := range b.committed() {
		got[string(r.Key)] = append(got[string(r.Key)], string(r.Value))
	}
	for lane := range partitions {
		key := strconv.Itoa(lane)
		for id := 1; id <= each; id++ {
			want[key] = append(want[key], fmt.Sprintf("%d,%d,%d", id, id, lane))
		}
		require.Equal(t, want[key], got[key])
	}
	t.Logf("%d rows came through %d kills once each, and in order", partitions*each, *kills)
}

// feed keeps adding the next number to each partition of the topic "in". The result stops it, and returns the last number.
func (b *broker) feed(partitions int32) (stop func() int) {
	client, last := b.client(kgo.DisableIdempotentWrite(), kgo.ProducerLinger(0)), 0
	ctx, cancel := context.WithCancel(b.t.Context())
	var feeding sync.WaitGroup
	feeding.Go(func() {
		for pace := time.Tick(2 * time.Millisecond); ctx.Err() == nil; <-pace {
			last++
			var records []*kgo.Record
			for lane := range partitions {
				records = append(records, values(lane, fmt.Sprint(lane, ",", last))...)
			}
			assert.NoError(b.t, client.ProduceSync(context.WithoutCancel(ctx), records...).FirstErr())
		}
	})
	stop = func() int {
		cancel()
		feeding.Wait()
		return last
	}
	b.t.Cleanup(func() { stop() })
	return stop
}

// awaitLast returns when the topic "out" has the last number of every lane, or ctx ends.
func (b *broker) awaitLast(ctx context.Context, lanes, last int) {
	client := b.client(kgo.ConsumeTopics("out"), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(20*time.Millisecond))
	for done := map[string]bool{}; len(done) < lanes && ctx.Err() == nil; {
		for r := range client.PollFetches(ctx).RecordsAll() {
			if bytes.HasPrefix(r.Value, fmt.Appendf(nil, "%d,", last)) {
				done[string(r.Key)] = true
			}
		}
	}
}

// victim runs the command.
type victim struct {
	t               *testing.T
	program, script string
	moment          atomic.Pointer[moment]
}

// moment is when to kill: some time after a kind of request has come more than skip times.
type moment struct {
	request kmsg.Key
	skip    int
	after   time.Duration
	kill    func()
}

// notice is called by the broker, for one request at a time.
func (v *victim) notice(request kmsg.Key) {
	if m := v.moment.Load(); m != nil && request == m.request {
		if m.skip--; m.skip == -1 {
			time.AfterFunc(m.after, m.kill)
		}
	}
}

// runUntil runs the command, and sends it SIGKILL at a moment or at the end of ctx.
func (v *victim) runUntil(ctx context.Context, m *moment) {
	ctx, m.kill = context.WithCancel(ctx)
	defer m.kill()
	v.moment.Store(m)
	output, err := exec.CommandContext(ctx, v.program, "run", "-e", v.script).CombinedOutput()
	require.ErrorContains(v.t, err, "killed", "the command ended by itself: %s", output)
}
