-- Times are microseconds since 1970.

CREATE TABLE workspaces (
  id      TEXT NOT NULL PRIMARY KEY,
  name    TEXT UNIQUE, -- A named workspace has this,
  dir     TEXT UNIQUE, -- and an adopted directory has this.
  created INTEGER NOT NULL
) WITHOUT ROWID;

-- One b-tree and no index, so that recording an exec writes one page.
CREATE TABLE execs (
  owner     TEXT NOT NULL,
  id        TEXT NOT NULL,
  host      TEXT NOT NULL,
  backend   TEXT NOT NULL,
  workspace TEXT NOT NULL,
  started   INTEGER NOT NULL,
  ended     INTEGER NOT NULL DEFAULT 0,
  status    TEXT NOT NULL,
  PRIMARY KEY (owner, id)
) WITHOUT ROWID;
