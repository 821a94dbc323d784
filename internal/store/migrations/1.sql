-- info is a chat.Session as JSON; the columns before it are copies to search by.
CREATE TABLE sessions (
    num      INTEGER PRIMARY KEY AUTOINCREMENT,
    id       TEXT NOT NULL UNIQUE,
    parent   TEXT NOT NULL,
    project  TEXT NOT NULL,
    updated  INTEGER NOT NULL,
    archived INTEGER NOT NULL,
    leaf     INTEGER NOT NULL DEFAULT 0,
    info     TEXT NOT NULL
);
CREATE INDEX sessions_by_project ON sessions (project, updated) WHERE parent = '';
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent != '';

-- A sequence number is never used twice, so that a reader can resume from one.
CREATE TABLE events (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL,
    parent  INTEGER NOT NULL,
    time    INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    data    TEXT NOT NULL
);
CREATE INDEX events_by_session ON events (session, kind);

-- events becomes NULL on delivery, and the row stays so that its key is not posted twice.
CREATE TABLE inbox (
    num     INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    key     TEXT NOT NULL,
    events  TEXT,
    UNIQUE (session, key)
);

-- Checkpoints are copies of halt events, so that they can be listed and rotated apart from the log.
CREATE TABLE halts (
    num     INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    time    INTEGER NOT NULL,
    data    TEXT NOT NULL
);

-- data is the session's message events, as JSON lines in gzip.
CREATE TABLE archives (
    session INTEGER PRIMARY KEY,
    data    BLOB NOT NULL
);

CREATE TABLE lessons (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    time    INTEGER NOT NULL,
    text    TEXT NOT NULL,
    job     TEXT NOT NULL,
    UNIQUE (project, text)
);
CREATE VIRTUAL TABLE lesson_index USING fts5 (text, job, content = lessons, content_rowid = id, tokenize = porter);
CREATE TRIGGER lesson_added AFTER INSERT ON lessons BEGIN
    INSERT INTO lesson_index (rowid, text, job) VALUES (new.id, new.text, new.job);
END;
CREATE TRIGGER lesson_deleted AFTER DELETE ON lessons BEGIN
    INSERT INTO lesson_index (lesson_index, rowid, text, job) VALUES ('delete', old.id, old.text, old.job);
END;

-- The digests of the receipts that this installation made, whose commands it may run again.
CREATE TABLE receipts (digest TEXT PRIMARY KEY) WITHOUT ROWID;
