package store

// migrations take a store from each version of the schema to the next. Once released, one never changes: add another.
// Add one, if only a comment, when a stored value gains a field, so that an older intentd refuses the store as a whole.
//
// Write BIGINT, TEXT and BYTEA. Times are microseconds since 1970. Text that users write is BYTEA, since it need not be
// UTF-8. A detail column holds, in CBOR, the fields that no query looks at.
var migrations = []string{containerTables + serverTables + gateTables}

const containerTables = `
CREATE TABLE containers (
	id        TEXT PRIMARY KEY,
	name      TEXT UNIQUE,
	parent    TEXT REFERENCES containers (id),
	family    TEXT NOT NULL,
	signer    TEXT NOT NULL,
	objective BYTEA,
	state     TEXT NOT NULL,
	epoch     BIGINT NOT NULL,
	root      BYTEA NOT NULL,
	created   BIGINT NOT NULL,
	expires   BIGINT NOT NULL
);
CREATE INDEX containers_by_parent ON containers (parent, created, id);
CREATE INDEX containers_by_age ON containers (created, id);
CREATE INDEX unnamed_containers ON containers (created) WHERE name IS NULL;

CREATE TABLE transitions (
	container TEXT NOT NULL REFERENCES containers (id) ON DELETE CASCADE,
	epoch     BIGINT NOT NULL,
	sealed    BYTEA NOT NULL,
	terms     BYTEA,
	PRIMARY KEY (container, epoch)
);

CREATE TABLE parts (
	container TEXT NOT NULL REFERENCES containers (id) ON DELETE CASCADE,
	digest    TEXT NOT NULL,
	content   BYTEA NOT NULL,
	PRIMARY KEY (container, digest)
);

CREATE TABLE actors (
	id        TEXT PRIMARY KEY,
	container TEXT NOT NULL REFERENCES containers (id) ON DELETE CASCADE,
	state     TEXT NOT NULL,
	detail    BYTEA NOT NULL
);
CREATE INDEX actors_by_container ON actors (container);
CREATE INDEX actors_by_state ON actors (state, container);

CREATE TABLE log (
	container TEXT NOT NULL REFERENCES containers (id) ON DELETE CASCADE,
	sequence  BIGINT NOT NULL,
	permanent BIGINT NOT NULL,
	detail    BYTEA NOT NULL,
	PRIMARY KEY (container, sequence)
);
CREATE INDEX passing_log ON log (container, sequence) WHERE permanent = 0;`

const serverTables = `
CREATE TABLE signers (id TEXT PRIMARY KEY);
CREATE TABLE tokens (hash BYTEA PRIMARY KEY, name TEXT NOT NULL UNIQUE, detail BYTEA NOT NULL);`

// gateTables belong to packages budget and approval. An account is a container's, or, for gates that are started from a
// file, that file's: then it outlives each run's container.
const gateTables = `
CREATE TABLE accounts (
	id        TEXT PRIMARY KEY,
	container TEXT REFERENCES containers (id) ON DELETE CASCADE,
	charges   BIGINT NOT NULL
);
CREATE INDEX accounts_by_container ON accounts (container);

CREATE TABLE spending (
	account TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
	kind    TEXT NOT NULL,
	charge  BIGINT NOT NULL,
	detail  BYTEA NOT NULL,
	PRIMARY KEY (account, kind)
);
CREATE INDEX spending_by_charge ON spending (account, charge);

CREATE TABLE minted (
	id      TEXT PRIMARY KEY,
	account TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
	minted  BIGINT NOT NULL,
	detail  BYTEA NOT NULL
);
CREATE INDEX minted_by_account ON minted (account, minted);

CREATE TABLE approvals (
	id        TEXT PRIMARY KEY,
	container TEXT NOT NULL REFERENCES containers (id) ON DELETE CASCADE,
	deadline  BIGINT NOT NULL,
	answer    BYTEA,
	detail    BYTEA NOT NULL
);
CREATE INDEX approvals_by_container ON approvals (container);
CREATE INDEX approvals_by_deadline ON approvals (deadline);`
