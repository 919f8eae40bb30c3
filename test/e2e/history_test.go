//go:build lab

package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	enumspb "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflowservice/v1"
	"go.uber.org/zap"

	"github.com/slipway-k8s/slipway/internal/engine"
)

var recordDir = flag.String("record", "", "save the longest history of each workflow type in this `directory`, for the replay test")

// histories returns that of every workflow which the operator has run.
func (o *operator) histories(t *testing.T) (all []*historypb.History) {
	t.Helper()
	ctx := context.Background()
	c, err := engine.Dial(ctx, o.engine(t), zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	list, err := c.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{PageSize: 1000})
	if err != nil {
		t.Fatal(err)
	}
	for _, info := range list.GetExecutions() {
		run, history := info.GetExecution(), &historypb.History{}
		for events := c.GetWorkflowHistory(ctx, run.GetWorkflowId(), run.GetRunId(), false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			if err != nil {
				t.Fatal(err)
			}
			history.Events = append(history.Events, event)
		}
		all = append(all, history)
	}
	return all
}

func (o *operator) record(t *testing.T) {
	longest := map[string]*historypb.History{}
	for _, history := range o.histories(t) {
		kind := history.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes().GetWorkflowType().GetName()
		if len(history.GetEvents()) > len(longest[kind].GetEvents()) {
			longest[kind] = history
		}
	}
	for kind, history := range longest {
		text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(history)
		if err != nil {
			t.Fatal(err)
		}
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(text)
		_ = w.Close()
		if err := os.WriteFile(filepath.Join(*recordDir, fmt.Sprintf("%s-%s.json.gz", kind, t.Name())), packed.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
