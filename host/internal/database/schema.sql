-- Times are microseconds since 1970, durations are microseconds, and sizes are bytes.

CREATE TABLE installation (
  -- Keys every hash of something that may hold a secret.
  key          BLOB NOT NULL,
  journal_size INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE workspaces (
  id       TEXT NOT NULL PRIMARY KEY,
  name     TEXT UNIQUE, -- A named workspace has this, an adopted directory has dir,
  dir      TEXT UNIQUE, -- and one that is being made or removed by the host in keeper has neither.
  keeper   TEXT,
  created  INTEGER NOT NULL,
  ttl      INTEGER NOT NULL DEFAULT 0,
  quota    INTEGER NOT NULL DEFAULT 0,
  capacity TEXT NOT NULL DEFAULT '',
  -- The last measure of what it stores, how long that took, and what execs may have done to it since.
  measured INTEGER NOT NULL DEFAULT 0,
  cost     INTEGER NOT NULL DEFAULT 0,
  grown    INTEGER NOT NULL DEFAULT 0,
  drift    INTEGER NOT NULL DEFAULT 0,
  busy     INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

CREATE TABLE snapshots (
  workspace TEXT NOT NULL,
  id        TEXT NOT NULL,
  root      BLOB NOT NULL,
  taken     INTEGER NOT NULL,
  automatic INTEGER NOT NULL,
  files     INTEGER NOT NULL,
  size      INTEGER NOT NULL,
  PRIMARY KEY (workspace, id)
) WITHOUT ROWID;

CREATE TABLE packs (
  workspace TEXT NOT NULL,
  name      TEXT NOT NULL,
  PRIMARY KEY (workspace, name)
) WITHOUT ROWID;

-- Where each file's content and each directory's manifest lies in the workspace's packs.
CREATE TABLE objects (
  workspace TEXT NOT NULL,
  hash      BLOB NOT NULL,
  pack      TEXT NOT NULL,
  start     INTEGER NOT NULL,
  size      INTEGER NOT NULL,
  PRIMARY KEY (workspace, hash)
) WITHOUT ROWID;

CREATE TABLE execs (
  owner        TEXT NOT NULL,
  id           TEXT NOT NULL,
  key          TEXT NOT NULL, -- Unique across owners, and safe in a path.
  host         TEXT NOT NULL,
  backend      TEXT NOT NULL,
  workspace    TEXT NOT NULL,
  workspace_id TEXT NOT NULL,
  started      INTEGER NOT NULL,
  ended        INTEGER NOT NULL DEFAULT 0,
  status       TEXT NOT NULL,
  size         INTEGER NOT NULL, -- What it counts against the journal's size.
  output_size  INTEGER NOT NULL DEFAULT 0,
  fingerprint  BLOB NOT NULL,
  receipt      TEXT NOT NULL,
  ending       TEXT NOT NULL DEFAULT '',
  output       BLOB, -- Short output. The rest is in files.
  source       BLOB NOT NULL, -- The start of a long one, which is in a file.
  UNIQUE (owner, id)
);
CREATE INDEX running ON execs (host) WHERE status = 'running';

-- How much of each host's spool file has been folded into execs.
CREATE TABLE spools (
  name   TEXT NOT NULL PRIMARY KEY,
  folded INTEGER NOT NULL
) WITHOUT ROWID;

-- The SHA-256 of a plugin's file, for as long as the file looks the same.
CREATE TABLE digests (
  path   TEXT NOT NULL PRIMARY KEY,
  stamp  TEXT NOT NULL,
  sha256 TEXT NOT NULL
) WITHOUT ROWID;
