-- The allocation index. Its writers take turns on the counter "index".

-- +goose Up
CREATE TABLE pools (
    name TEXT PRIMARY KEY,
    cidr TEXT NOT NULL
);

-- The record is a netindex.Lease in JSON. The other columns repeat what it is looked up by.
CREATE TABLE leases (
    owner  TEXT NOT NULL,
    name   TEXT NOT NULL,
    root   TEXT NOT NULL,
    kind   TEXT NOT NULL,
    pool   TEXT REFERENCES pools (name),
    place  TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (owner, name)
);
CREATE INDEX leases_by_root ON leases (root, name);
CREATE INDEX leases_by_pool ON leases (pool) WHERE pool IS NOT NULL;
CREATE INDEX leases_by_place ON leases (place);

-- Bitmaps and tries that sum up the leases, so that a choice does not have to read them.
CREATE TABLE index_pages (
    name TEXT PRIMARY KEY,
    data BYTEA NOT NULL
);

-- Digests of each granted request and of its grant. A row outlives its leases, to refuse a late repeat.
CREATE TABLE index_requests (
    id      TEXT PRIMARY KEY,
    asked   TEXT NOT NULL,
    granted TEXT NOT NULL
);
