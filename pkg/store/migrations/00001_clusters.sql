-- Only SQL that SQLite and PostgreSQL both run. Times are Unix microseconds.

-- +goose Up
CREATE TABLE identity (
    singleton INTEGER PRIMARY KEY CHECK (singleton = 1),
    id        TEXT NOT NULL,
    key_check BYTEA NOT NULL
);

CREATE TABLE counters (
    name  TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);

CREATE TABLE submissions (
    id      TEXT PRIMARY KEY,
    cluster TEXT NOT NULL,
    sealed  BYTEA NOT NULL
);

CREATE TABLE clusters (
    name       TEXT PRIMARY KEY,
    submission TEXT NOT NULL REFERENCES submissions (id),
    phase      TEXT NOT NULL
);

CREATE TABLE members (
    cluster  TEXT NOT NULL REFERENCES clusters (name),
    name     TEXT NOT NULL,
    position INTEGER NOT NULL,
    record   TEXT NOT NULL,
    PRIMARY KEY (cluster, name)
);

CREATE TABLE operations (
    epoch     BIGINT PRIMARY KEY,
    cluster   TEXT NOT NULL,
    run       TEXT NOT NULL UNIQUE,
    kind      TEXT NOT NULL,
    requester TEXT NOT NULL,
    state     TEXT NOT NULL,
    message   TEXT NOT NULL,
    started   BIGINT NOT NULL,
    ended     BIGINT NOT NULL
);
CREATE INDEX operations_by_cluster ON operations (cluster, epoch);

CREATE TABLE facts (
    epoch  BIGINT NOT NULL REFERENCES operations (epoch),
    host   TEXT NOT NULL,
    sealed BYTEA NOT NULL,
    PRIMARY KEY (epoch, host)
);

CREATE TABLE secrets (
    cluster TEXT NOT NULL,
    name    TEXT NOT NULL,
    sealed  BYTEA NOT NULL,
    PRIMARY KEY (cluster, name)
);

CREATE TABLE host_keys (
    cluster  TEXT NOT NULL,
    endpoint TEXT NOT NULL,
    host_key TEXT NOT NULL,
    PRIMARY KEY (cluster, endpoint)
);

CREATE TABLE logs (
    seq     BIGINT PRIMARY KEY,
    cluster TEXT NOT NULL,
    epoch   BIGINT NOT NULL,
    host    TEXT NOT NULL,
    step    TEXT NOT NULL,
    logged  BIGINT NOT NULL,
    line    TEXT NOT NULL,
    origin  TEXT UNIQUE
);
CREATE INDEX logs_by_cluster ON logs (cluster, seq);
