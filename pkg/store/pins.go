package store

import "context"

// Pins is the host keys of one cluster. It implements remote.Pins.
type Pins struct {
	store   *Store
	cluster string
}

// Pins returns the host keys of a cluster.
func (s *Store) Pins(cluster string) Pins { return Pins{store: s, cluster: cluster} }

// Scope returns the cluster's name.
func (p Pins) Scope() string { return p.cluster }

// Pinned returns the endpoint's key, or "" if it has none.
func (p Pins) Pinned(ctx context.Context, endpoint string) (string, error) {
	keys, err := all(ctx, p.store.db, column[string],
		`SELECT host_key FROM host_keys WHERE cluster = $1 AND endpoint = $2`, p.cluster, endpoint)
	if len(keys) == 0 {
		return "", err
	}
	return keys[0], err
}

// Pin records key unless the endpoint has one, and returns the key that stands.
func (p Pins) Pin(ctx context.Context, endpoint, key string) (string, error) {
	if _, err := p.store.db.ExecContext(ctx, `INSERT INTO host_keys VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		p.cluster, endpoint, key); err != nil {
		return "", err
	}
	return p.Pinned(ctx, endpoint)
}
