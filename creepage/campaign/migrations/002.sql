ALTER TABLE specimens ADD COLUMN overvoltage_curve TEXT NOT NULL DEFAULT '[]';
ALTER TABLE runs ADD COLUMN settings_version INTEGER NOT NULL DEFAULT 1;

-- A table with these two columns is checked, copied, backed up and rebuilt: see checksums.py.
ALTER TABLE specimens ADD COLUMN serial INTEGER;
ALTER TABLE specimens ADD COLUMN checksum INTEGER;
ALTER TABLE coatings ADD COLUMN serial INTEGER;
ALTER TABLE coatings ADD COLUMN checksum INTEGER;
ALTER TABLE runs ADD COLUMN serial INTEGER;
ALTER TABLE runs ADD COLUMN checksum INTEGER;
ALTER TABLE captures ADD COLUMN serial INTEGER;
ALTER TABLE captures ADD COLUMN checksum INTEGER;
ALTER TABLE washes ADD COLUMN serial INTEGER;
ALTER TABLE washes ADD COLUMN checksum INTEGER;
ALTER TABLE outcomes ADD COLUMN serial INTEGER;
ALTER TABLE outcomes ADD COLUMN checksum INTEGER;
ALTER TABLE equipment ADD COLUMN serial INTEGER;
ALTER TABLE equipment ADD COLUMN checksum INTEGER;
ALTER TABLE checks ADD COLUMN serial INTEGER;
ALTER TABLE checks ADD COLUMN checksum INTEGER;
ALTER TABLE settings ADD COLUMN serial INTEGER;
ALTER TABLE settings ADD COLUMN checksum INTEGER;
ALTER TABLE journal ADD COLUMN serial INTEGER;
ALTER TABLE journal ADD COLUMN checksum INTEGER;
ALTER TABLE amendments ADD COLUMN serial INTEGER;
ALTER TABLE amendments ADD COLUMN checksum INTEGER;
ALTER TABLE identity ADD COLUMN serial INTEGER;
ALTER TABLE identity ADD COLUMN checksum INTEGER;

CREATE TABLE tallies (
    name TEXT PRIMARY KEY,
    last_rowid INTEGER NOT NULL,
    last_serial INTEGER NOT NULL,
    checksum_total INTEGER NOT NULL
) WITHOUT ROWID;

ALTER TABLE coatings ADD COLUMN stated_class TEXT NOT NULL DEFAULT '';
