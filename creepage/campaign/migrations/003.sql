ALTER TABLE runs ADD COLUMN exposure TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN position INTEGER NOT NULL DEFAULT 1;

ALTER TABLE series ADD COLUMN continuous INTEGER NOT NULL DEFAULT 0;
ALTER TABLE series ADD COLUMN at_supply INTEGER NOT NULL DEFAULT 0;
ALTER TABLE series ADD COLUMN limit_ma REAL;
ALTER TABLE series ADD COLUMN limit_s REAL;
ALTER TABLE captures ADD COLUMN dated INTEGER NOT NULL DEFAULT 1;
-- Earlier imports stored a stated date in whole seconds, and the clock's time with its fraction.
UPDATE captures SET dated = 0 WHERE source_sha256 NOTNULL AND at != CAST(at AS INTEGER);
