package fleet

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	temporallog "go.temporal.io/sdk/log"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/host"
)

// UsualQueue is the task queue of a fleet that names none.
const UsualQueue = "reeve"

// Fleet is the way to one Temporal namespace. Empty fields take Temporal's usual values.
type Fleet struct {
	Address, Namespace string
	Queue              string // that submitter and workers share

	server server
	client client.Client
}

// Connect dials Temporal with its own usual settings, TLS and API key included.
func (f *Fleet) Connect(ctx context.Context, log *slog.Logger) error {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return api.Usagef("Temporal's settings: %w", err)
	}
	// Steps and checks inherit the environment, and with these could start and approve plans.
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TEMPORAL_") {
			_ = os.Unsetenv(name) // it fails only for a name that cannot be set
		}
	}
	f.server.Address = cmp.Or(f.Address, options.HostPort, client.DefaultHostPort)
	f.server.Namespace = cmp.Or(f.Namespace, options.Namespace, client.DefaultNamespace)
	options.HostPort, options.Namespace = f.server.Address, f.server.Namespace
	options.Logger = temporallog.NewStructuredLogger(log)
	ctx, cancel := context.WithTimeout(ctx, ReachWithin)
	defer cancel()
	if f.client, err = client.DialContext(ctx, options); err != nil {
		return fmt.Errorf("cannot reach Temporal at %s: %w; check --address and the TEMPORAL_ variables", options.HostPort, err)
	}
	found, err := f.client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: options.Namespace})
	if err != nil {
		return fmt.Errorf("cannot use the namespace %s of Temporal at %s: %w; check --namespace", options.Namespace, options.HostPort, err)
	}
	f.server.ID = found.GetNamespaceInfo().GetId()
	return nil
}

// Close ends the connection, if there is one.
func (f *Fleet) Close() error {
	if f.client != nil {
		f.client.Close()
	}
	return nil
}

// Submit has the workers do a plan's steps, and lands the result.
func (f *Fleet) Submit(ctx context.Context, job host.PlanJob, o Submission) error {
	s := &submitter{PlanJob: job, client: f.client, server: f.server, queue: f.Queue, remote: o.Remote, rollover: o.Rollover, serverLost: o.ServerLost}
	return s.run(ctx)
}

// Submission says how a plan goes to the fleet.
type Submission struct {
	Remote   string // from [CheckRemote]; empty for a resumed plan's own
	Rollover int    // the length of history at which the workflow continues as new
	// ServerLost says that a resumed plan's server is gone for good.
	ServerLost bool
}

// Worker says how this machine does steps.
type Worker struct {
	Slots   int
	Remotes []string // if any, the only ones that it serves
	Yes     bool
	Log     *slog.Logger
}

// Work does steps with a host's settings and keys, until ctx ends.
func (f *Fleet) Work(ctx context.Context, h *host.Host, w Worker) error {
	machine, _ := os.Hostname()
	c := &crewman{name: fmt.Sprintf("%d@%s", os.Getpid(), machine), client: f.client, host: h, yes: w.Yes, remotes: w.Remotes, log: w.Log}
	return c.serve(ctx, cmp.Or(f.Queue, UsualQueue), w.Slots)
}
