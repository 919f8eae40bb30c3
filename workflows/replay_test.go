package workflows

import (
	"compress/gzip"
	"os"
	"path/filepath"
	"testing"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"go.uber.org/zap"

	"github.com/slipway-k8s/slipway/internal/logging"
)

// An operation may stay open across an update of Slipway, so today's code must replay the histories of every release.
func TestRecordedHistoriesReplay(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*/*.json.gz")
	if len(paths) == 0 {
		t.Fatal("there are no recorded histories")
	}
	for _, path := range paths {
		if err := replay(path); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func replay(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	history, err := client.HistoryFromJSON(text, client.HistoryJSONOptions{})
	if err != nil {
		return err
	}
	replayer := worker.NewWorkflowReplayer()
	Register(replayer)
	return replayer.ReplayWorkflowHistoryWithOptions(logging.SDK(zap.NewNop()), history, worker.ReplayWorkflowHistoryOptions{
		OriginalExecution: workflow.Execution{ID: history.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes().GetWorkflowId()},
	})
}
