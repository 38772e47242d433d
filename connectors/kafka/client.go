package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/connectors"
)

// cluster is how to reach a table's brokers.
type cluster struct {
	security security
	options  []kgo.Opt
	// patience is how long the brokers may take over a question, retries included.
	patience time.Duration
}

func readCluster(options *connectors.Options) (c cluster, err error) {
	p := properties{options}
	p.passOverTheRest()
	c.options, c.patience = p.commonOptions(), p.millis("default.api.timeout.ms", 60_000, 1)
	c.security, err = readSecurity(p)
	return c, err
}

// client is a set of connections to a cluster.
type client struct {
	*kgo.Client
	admin    *kadm.Client
	patience time.Duration
	dials    *dialLog
}

// dialLog remembers why a broker could not be reached, which the library would keep to itself while it tries again.
type dialLog struct{ fault atomic.Pointer[error] }

// OnBrokerConnect implements [kgo.HookBrokerConnect].
func (d *dialLog) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err != nil {
		d.fault.Store(&err)
	}
}

// newClient makes no connection until the client is used.
func (c *cluster) newClient(more ...kgo.Opt) (*client, error) {
	secure, err := c.security.options()
	if err != nil {
		return nil, err
	}
	dials := &dialLog{}
	inner, err := kgo.NewClient(slices.Concat(c.options, secure, more, []kgo.Opt{kgo.WithHooks(dials)})...)
	if err != nil {
		return nil, invalid("the 'properties.*' cannot be used: %w", err)
	}
	return &client{Client: inner, admin: kadm.NewClient(inner), patience: c.patience, dials: dials}, nil
}

// ask makes some requests within the client's patience.
func (c *client) ask(ctx context.Context, doing string, requests func(context.Context) error) error {
	return c.within(ctx, c.patience, "default.api.timeout.ms", doing, requests)
}

// within makes some requests within the time that a property allows, and says whether their failure may pass.
func (c *client) within(ctx context.Context, limit time.Duration, property, doing string, requests func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	c.dials.fault.Store(nil)
	switch err := requests(limited); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() == nil:
		return classify(fmt.Errorf("%s: %w", doing, err))
	}
	late := fmt.Errorf("%s: Kafka did not answer within %v ('%s%s')", doing, limit, propertyPrefix, property)
	if fault := c.dials.fault.Load(); fault != nil {
		late = fmt.Errorf("%w; the last try to connect ended with: %w", late, *fault)
	}
	return connectors.Transient(late)
}

// classify marks an error as transient if it is the network's, or one that Kafka says to retry.
func classify(err error) error {
	if mayPass(err) {
		return connectors.Transient(err)
	}
	return err
}

func mayPass(err error) bool {
	if shards, ok := errors.AsType[*kadm.ShardErrors](err); ok {
		return !slices.ContainsFunc(shards.Errs, func(shard kadm.ShardError) bool { return !mayPass(shard.Err) })
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return false
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Op != "remote error" // which is the broker's refusal of our TLS
	}
	if answer, ok := errors.AsType[*kerr.Error](err); ok {
		return answer.Retriable
	}
	return kgo.IsRetryableBrokerErr(err) || errors.Is(err, io.EOF) || errors.Is(err, context.DeadlineExceeded)
}
