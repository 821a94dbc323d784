package fleet

import (
	"log/slog"
	"path/filepath"
	"testing"

	temporallog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// To add histories: go test ./e2e -run 'Fleet|BothRunners' -record-histories FOLDER
func TestRecordedHistoriesReplay(t *testing.T) {
	histories, _ := filepath.Glob("testdata/*.json")
	if len(histories) == 0 {
		t.Fatal("there are no histories")
	}
	replayer := worker.NewWorkflowReplayer()
	replayer.RegisterWorkflowWithOptions(planWorkflow, workflow.RegisterOptions{Name: workflowName})
	for _, history := range histories {
		if err := replayer.ReplayWorkflowHistoryFromJSONFile(temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler)), history); err != nil {
			t.Errorf("%s: %v", history, err)
		}
	}
}
