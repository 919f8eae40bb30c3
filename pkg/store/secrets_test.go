package store

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/slipway-k8s/slipway/pkg/remote"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

func submissionOf(cluster, password string) *spec.Submission {
	return &spec.Submission{Cluster: spec.Cluster{Name: cluster}, Targets: map[string]remote.Target{"n1": {Password: password}}}
}

func generating(secret string) func() ([]byte, error) {
	return func() ([]byte, error) { return []byte(secret), nil }
}

func TestSubmissionsAreNamedByContent(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		id := value(s.Submit(ctx, submissionOf("prod", "one")))
		wantEqual(t, value(s.Submit(ctx, submissionOf("prod", "one"))), id)
		corrected := value(s.Submit(ctx, submissionOf("prod", "two")))
		wantEqual(t, value(s.Submission(ctx, id)).Targets["n1"].Password, "one")
		wantEqual(t, value(s.Submission(ctx, corrected)), submissionOf("prod", "two"))
		_, err := s.Submission(ctx, "unknown")
		wantNotFound(t, err)
	})
}

func TestSecretIsGeneratedOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		ctx, failing := t.Context(), func() ([]byte, error) { return nil, errors.New("no entropy") }
		_, err := s.EnsureSecret(ctx, "prod", "ca", failing)
		wantMessage(t, err, "no entropy")

		secrets := atOnce(t, func(i int) ([]byte, error) { return s.EnsureSecret(ctx, "prod", "ca", generating(strconv.Itoa(i))) })
		stored := value(s.EnsureSecret(ctx, "prod", "ca", failing))
		wantEqual(t, secrets, slices.Repeat([][]byte{stored}, len(secrets)))
	})
}

func TestRowCopiedOverAnotherDoesNotOpen(t *testing.T) {
	eachDatabase(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		for _, place := range [][2]string{{"test", "ca"}, {"prod", "ca"}, {"test", "token"}} {
			value(s.EnsureSecret(ctx, place[0], place[1], generating("secret")))
		}
		execute(t, s, `UPDATE secrets SET sealed = (SELECT sealed FROM secrets WHERE cluster = 'test' AND name = 'ca')`)
		_, err := s.Secret(ctx, "test", "token")
		wantMessage(t, err, "damaged")
		_, err = s.EnsureSecret(ctx, "prod", "ca", generating("a damaged CA must not be replaced"))
		wantMessage(t, err, "damaged")

		id := value(s.Submit(ctx, submissionOf("prod", "one")))
		value(s.Submit(ctx, submissionOf("test", "two")))
		execute(t, s, `UPDATE submissions SET sealed = (SELECT sealed FROM submissions WHERE cluster = 'test')`)
		_, err = s.Submission(ctx, id)
		wantMessage(t, err, "damaged")
	})
}
