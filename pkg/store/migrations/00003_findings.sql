-- +goose Up
CREATE TABLE findings (
    scope  TEXT NOT NULL,
    name   TEXT NOT NULL,
    stored BIGINT NOT NULL,
    sealed BYTEA NOT NULL,
    PRIMARY KEY (scope, name)
);
