package store

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/slipway-k8s/slipway/pkg/spec"
)

// Submit seals a submission and returns its ID. Equal submissions have equal IDs.
func (s *Store) Submit(ctx context.Context, submission *spec.Submission) (string, error) {
	plain, err := json.Marshal(submission)
	if err != nil {
		return "", err
	}
	id := s.sealer.digest(plain)
	_, err = s.db.ExecContext(ctx, `INSERT INTO submissions VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		id, submission.Cluster.Name, s.sealer.seal(plain, "submission", id))
	return id, err
}

// Submission returns what Submit stored.
func (s *Store) Submission(ctx context.Context, id string) (*spec.Submission, error) {
	rows, err := all(ctx, s.db, column[[]byte], `SELECT sealed FROM submissions WHERE id = $1`, id)
	sealed, err := first(rows, err, "submission "+id)
	if err != nil {
		return nil, err
	}
	var submission spec.Submission
	return &submission, s.sealer.openJSON(sealed, &submission, "submission", id)
}

// Secret returns one of a cluster's secrets.
func (s *Store) Secret(ctx context.Context, cluster, name string) ([]byte, error) {
	rows, err := all(ctx, s.db, column[[]byte], `SELECT sealed FROM secrets WHERE cluster = $1 AND name = $2`, cluster, name)
	sealed, err := first(rows, err, "secret "+name+" of cluster "+cluster)
	if err != nil {
		return nil, err
	}
	return s.sealer.open(sealed, "secret", cluster, name)
}

// EnsureSecret returns a secret, and generates it first if it does not exist. Callers that race all get
// the same one.
func (s *Store) EnsureSecret(ctx context.Context, cluster, name string, generate func() ([]byte, error)) ([]byte, error) {
	secret, err := s.Secret(ctx, cluster, name)
	if !errors.Is(err, ErrNotFound) {
		return secret, err
	}
	if secret, err = generate(); err != nil {
		return nil, err
	}
	if _, err := s.db.ExecContext(ctx, `INSERT INTO secrets VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		cluster, name, s.sealer.seal(secret, "secret", cluster, name)); err != nil {
		return nil, err
	}
	return s.Secret(ctx, cluster, name)
}
