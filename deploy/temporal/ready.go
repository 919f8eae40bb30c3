package main

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

const readyTimeout = time.Minute

// awaitReady waits until a request gets through the UI, the frontend and the
// history service to the database.
func awaitReady(ctx context.Context, p ports) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	for tick := time.Tick(20 * time.Millisecond); ; {
		err := probe(ctx, p)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("not ready (%w): %w", context.Cause(ctx), err)
		case <-tick:
		}
	}
}

// probe asks for a workflow that does not exist.
func probe(ctx context.Context, p ports) error {
	url := fmt.Sprintf("http://%s/api/v1/namespaces/%s/workflows/readiness-probe", address(p.ui), namespace)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusNotFound && resp.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", url, resp.Status)
	}
	return nil
}
