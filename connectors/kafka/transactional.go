package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
)

// transactionalSink writes each record exactly once.
//
// Kafka aborts a transaction that stays open too long, so one that a checkpoint depends on could be lost in
// an outage. Here the checkpoint holds the records themselves. Once it is durable they are sent in one short
// transaction, which also notes its own number in a progress topic. So after any failure, the sink can
// fence whoever had its ID, see which transactions went through, and send the others again.
type transactionalSink struct{ sink }

func (transactionalSink) Open(context.Context) (connectors.Writer, error) {
	return nil, invalid("exactly-once delivery needs checkpoints: set 'execution.checkpointing.dir', or use 'sink.delivery-guarantee' = '%s'", atLeastOnce)
}

func (s transactionalSink) OpenTwoPhase(ctx context.Context, recovery connectors.Recovery) (connectors.TwoPhaseWriter, error) {
	encoder, err := newEncoder(ctx, s.table)
	if err != nil {
		return nil, err
	}
	w := &transactionalWriter{
		table: s.table, ctx: ctx, encoder: encoder, prepared: recovery.Last,
		progress: progress{table: s.table, id: s.delivery.idPrefix + "-" + recovery.ID},
	}
	if err := w.recover(recovery); err != nil {
		w.disconnect()
		return nil, err
	}
	return w, nil
}

type transactionalWriter struct {
	*table
	ctx      context.Context
	encoder  *encoder
	progress progress
	pending  pending

	// producer is nil after a failure, when it is not known what has been published.
	producer *producer
	// published and prepared are the numbers of the latest such transactions.
	published, prepared int64
}

func (w *transactionalWriter) recover(recovery connectors.Recovery) error {
	if err := w.connect(); err != nil {
		return err
	}
	if w.published > recovery.Last {
		if recovery.Resumed {
			return w.overtaken()
		}
		// What was published is from an earlier life of the job, whose numbers must not hide those of this one.
		return w.commit(connectors.Transaction{Number: recovery.Last, Data: []byte{pendingVersion}})
	}
	for _, transaction := range recovery.Pending {
		if err := w.Publish(transaction); err != nil {
			return err
		}
	}
	return nil
}

func (w *transactionalWriter) overtaken() error {
	return diag.Errorf(diag.ErrIncompatible, "transaction %d of %s has been published, but this job has only reached %d, so it would repeat records: "+
		"resume from its latest checkpoint, or accept the repeats by choosing a new 'sink.transactional-id-prefix'", w.published, diag.Quote(w.progress.id), w.prepared)
}

// connect ends whatever transaction the ID has open, and learns what has been published.
func (w *transactionalWriter) connect() error {
	producer, err := newProducer(w.table, kgo.TransactionalID(w.progress.id), kgo.TransactionTimeout(w.delivery.transactionTimeout))
	if err != nil {
		return err
	}
	w.producer = producer
	err = producer.ask(w.ctx, "taking over the transactional id "+diag.Quote(w.progress.id), func(ctx context.Context) error {
		_, _, err := producer.ProducerID(ctx)
		return err
	})
	if errors.Is(err, kerr.InvalidTransactionTimeout) {
		return invalid("'properties.transaction.timeout.ms' is above the brokers' transaction.max.timeout.ms")
	}
	if err == nil {
		w.published, err = w.progress.read(w.ctx)
	}
	return err
}

func (w *transactionalWriter) disconnect() {
	if w.producer != nil {
		w.producer.Close()
		w.producer = nil
	}
}

func (w *transactionalWriter) Write(b connectors.Batch) error {
	before := w.pending
	err := w.encoder.encode(b, w.pending.add)
	if limit := w.delivery.maxTransactionSize; err == nil && int64(w.pending.size()) > limit {
		err = diag.Errorf(diag.ErrLimit, "the records since the last checkpoint take more than %d bytes: "+
			"shorten 'execution.checkpointing.interval', or raise 'sink.max-transaction-size'", limit)
	}
	if err != nil {
		w.pending = before
	}
	return err
}

func (w *transactionalWriter) Prepare(number int64, _ bool) ([]byte, error) {
	w.prepared = number
	return w.pending.take(), nil
}

func (w *transactionalWriter) Publish(transaction connectors.Transaction) (err error) {
	if w.producer == nil {
		if err = w.connect(); err == nil && w.published > w.prepared {
			err = w.overtaken()
		}
	}
	if err == nil && transaction.Number > w.published {
		err = w.commit(transaction)
	}
	if err != nil {
		w.disconnect()
	}
	return err
}

// commit gives up when the brokers would, so that a transaction which has timed out is not taken for one that was fenced.
func (w *transactionalWriter) commit(transaction connectors.Transaction) error {
	p, now := w.producer, time.Now()
	err := p.within(w.ctx, w.delivery.transactionTimeout, "transaction.timeout.ms", "publishing a transaction", func(ctx context.Context) error {
		if err := p.BeginTransaction(); err != nil {
			return err
		}
		err := replay(transaction.Data, func(records []kgo.Record) error {
			p.send(records, now)
			return p.makeRoom(ctx)
		})
		if err != nil {
			return err
		}
		p.send([]kgo.Record{w.progress.record(transaction.Number)}, now)
		if err := p.flush(ctx); err != nil {
			return err
		}
		return p.EndTransaction(ctx, kgo.TryCommit)
	})
	switch {
	case err == nil:
		w.published = transaction.Number
	case errors.Is(err, kerr.ProducerFenced), errors.Is(err, kerr.InvalidProducerEpoch):
		return fmt.Errorf("the transactional id %s has been taken over, as by another copy of this job: %w", diag.Quote(w.progress.id), err)
	case errors.Is(err, kerr.InvalidProducerIDMapping), errors.Is(err, kerr.TransactionAbortable):
		// The first comes when the brokers have forgotten an ID that was idle for days.
		return connectors.Transient(err)
	}
	return err
}

func (w *transactionalWriter) Close() error {
	w.disconnect()
	return nil
}
