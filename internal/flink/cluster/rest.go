package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	// answerTimeout is how long a job manager may take over one question.
	answerTimeout = 10 * time.Second
	// outageTimeout is how long it may be away while a job is awaited, as when another takes its place.
	outageTimeout = time.Minute
	pollInterval  = 250 * time.Millisecond
)

// Cluster is the REST endpoint of a session cluster's job manager.
type Cluster struct {
	host, port string
	client     *http.Client
}

// At returns the cluster at HOST:PORT, without contacting it.
func At(address string) (*Cluster, error) {
	host, port, err := net.SplitHostPort(strings.TrimSuffix(strings.TrimPrefix(address, "http://"), "/"))
	if number, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil || number == 0 || host == "" || strings.ContainsAny(host, "@/?# ") {
		// It is not quoted, since it may hold a login.
		return nil, errors.New("the cluster's address must be HOST:PORT, such as localhost:8081")
	}
	// Flink's client takes no proxy from the environment, so neither does this one.
	return &Cluster{host, port, &http.Client{
		Transport: &http.Transport{DisableKeepAlives: true}, Timeout: answerTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// URL returns that of the cluster's web page and API.
func (c *Cluster) URL() string { return "http://" + net.JoinHostPort(c.host, c.port) }

// Remote reports whether the cluster may be on other machines.
func (c *Cluster) Remote() bool { return c.host != "localhost" && !net.ParseIP(c.host).IsLoopback() }

var (
	errNotFound = errors.New("404 Not Found")
	errNotFlink = errors.New("the answer is not Flink's")
)

func (c *Cluster) get(ctx context.Context, path string, answer any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL()+path, nil)
	if err != nil {
		return err
	}
	response, err := c.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	} else if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusOK:
		body, err := io.ReadAll(io.LimitReader(response.Body, 16<<20))
		if err == nil && json.Unmarshal(body, answer) != nil {
			return errNotFlink
		}
		return err
	case http.StatusNotFound:
		return errNotFound
	}
	return errors.New(response.Status)
}

// Greet checks that the cluster is there, and that the installation can make jobs for it. It returns its number of task slots.
func (c *Cluster) Greet(ctx context.Context, in *Installation) (slots int, err error) {
	var overview struct {
		Version string `json:"flink-version"`
		Slots   int    `json:"slots-total"`
	}
	if err = c.get(ctx, "/overview", &overview); err == nil && overview.Version == "" {
		err = errNotFlink
	}
	if err != nil {
		return 0, fmt.Errorf("no Flink cluster answers at %s: %w; give the job manager's REST port, which is 8081 by default", c.URL(), err)
	}
	if release(overview.Version) != release(in.Version) {
		return 0, fmt.Errorf("the cluster runs Flink %s, but FLINK_HOME holds %s, whose jobs it cannot run; install the cluster's version", overview.Version, in.Version)
	}
	return overview.Slots, nil
}

// release cuts a version after its second number.
func release(version string) string {
	parts := strings.FieldsFunc(version, func(r rune) bool { return r == '.' || r == '-' })
	return strings.Join(parts[:min(len(parts), 2)], ".")
}

// jobFailure is one that a job has had.
type jobFailure struct {
	Trace string `json:"stacktrace"`
}

// cause returns the two innermost exceptions of the trace, of which the outer often says where.
func (f jobFailure) cause() string {
	var causes []string
	for _, exception := range strings.Split(f.Trace, "\nCaused by: ") {
		message, _, _ := strings.Cut(exception, "\n\t")
		if !strings.Contains(message, "Recovery is suppressed") {
			causes = append(causes, strings.TrimSpace(message))
		}
	}
	return strings.Join(causes[max(len(causes)-2, 0):], "\ncaused by ")
}

// status returns a job's state and its last failure, if any.
func (c *Cluster) status(ctx context.Context, id string) (state string, last jobFailure, err error) {
	var job struct{ Status string }
	if err := c.get(ctx, "/jobs/"+id+"/status", &job); err != nil || job.Status == "FINISHED" {
		return job.Status, last, err
	}
	var exceptions struct {
		ExceptionHistory struct{ Entries []jobFailure }
	}
	err = c.get(ctx, "/jobs/"+id+"/exceptions?maxExceptions=1", &exceptions)
	if entries := exceptions.ExceptionHistory.Entries; len(entries) > 0 {
		last = entries[0]
	}
	return job.Status, last, err
}

// await returns when a job has ended, with an error unless it has finished. It passes on each new cause for which the job restarts.
func (c *Cluster) await(ctx context.Context, id string, restarts func(cause string)) error {
	var told string
	var failures int
	// Flink caches what it tells of failures for a few seconds, so a cause may come later than the state.
	const mostPollsForCause = 40
	for seen := time.Now(); ; {
		state, last, err := c.status(ctx, id)
		switch cause := last.cause(); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, errNotFound):
			return fmt.Errorf("the cluster no longer knows the job %s; it may have been restarted", id)
		case err != nil && time.Since(seen) > outageTimeout:
			return fmt.Errorf("the cluster has not answered for %v, so the end of the job %s is unknown: %w", outageTimeout, id, err)
		case err != nil:
		case state == "FINISHED":
			return nil
		case state == "CANCELED":
			return fmt.Errorf("the job %s was canceled", id)
		case state == "FAILED" && cause != "":
			return fmt.Errorf("the job %s failed: %s", id, cause)
		case state == "FAILED":
			if failures++; failures > mostPollsForCause {
				return fmt.Errorf("the job %s failed, and Flink gives no cause; see the job manager's log", id)
			}
		case cause != told && cause != "" && state != "FAILING":
			told = cause
			restarts(cause)
		}
		if err == nil {
			seen = time.Now()
		}
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
}
