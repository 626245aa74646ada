ALTER TABLE specimens ADD COLUMN overvoltage_curve TEXT NOT NULL DEFAULT '[]';
ALTER TABLE runs ADD COLUMN settings_version INTEGER NOT NULL DEFAULT 1;

-- Format 1 had one number for an outcome, and its 2 meant severe arcing or flashover.
ALTER TABLE outcomes RENAME TO numbered_outcomes;
CREATE TABLE outcomes (
    id TEXT PRIMARY KEY,
    at REAL NOT NULL,
    operator TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    note TEXT NOT NULL,
    run TEXT NOT NULL REFERENCES runs,
    coating TEXT NOT NULL REFERENCES coatings,
    voltage_kv REAL NOT NULL,
    result TEXT NOT NULL,
    arcing TEXT NOT NULL,
    watched INTEGER NOT NULL,
    wrong_voltage TEXT NOT NULL,
    withdrawn TEXT NOT NULL,
    summary TEXT NOT NULL
);
WITH records AS (
    SELECT number, run, json_extract(data, '$.time_s') AS time_s,
        json_extract(data, '$.duration_s') AS duration_s
    FROM journal WHERE kind = 'monitor' AND json_valid(data)
), gaps AS (
    SELECT run, max(gap_s) AS longest_s FROM (
        SELECT run, time_s - lag(time_s + duration_s) OVER (PARTITION BY run ORDER BY number) AS gap_s
        FROM records
    ) GROUP BY run
), readable AS (
    SELECT rowid AS place, *, CASE WHEN json_valid(summary) THEN summary ELSE '{}' END AS totals
    FROM numbered_outcomes
), judged AS (
    SELECT *,
        coalesce(json_extract(totals, '$.coverage'), 1) >= 0.1
            AND coalesce(longest_s <= min(30, json_extract(totals, '$.elapsed_s') / 2.0), 1) AS watched,
        -- A 2 was no flashover if the records show arcs, and the voltage held to the end.
        outcome = 2 AND NOT coalesce(
            json_extract(totals, '$.end') IN ('time limit', 'dry band')
            AND json_extract(totals, '$.first_events_s.arcing') NOTNULL, 0
        ) AS flashed
    FROM readable LEFT JOIN gaps USING (run)
)
INSERT INTO outcomes (
    rowid, id, at, operator, simulated, note, run, coating, voltage_kv, result, arcing, watched,
    wrong_voltage, withdrawn, summary
)
SELECT place, id, at, operator, simulated, note, run, coating, voltage_kv,
    CASE WHEN flashed THEN 'flashover' WHEN outcome NOTNULL AND watched THEN 'withstood' ELSE 'cut short' END,
    CASE
        WHEN outcome NOTNULL AND NOT flashed THEN CASE outcome WHEN 0 THEN 'none' WHEN 1 THEN 'some' ELSE 'severe' END
        WHEN json_extract(totals, '$.first_events_s."severe arcing"') NOTNULL THEN 'severe'
        WHEN json_extract(totals, '$.first_events_s.arcing') NOTNULL THEN 'some'
        ELSE 'none'
    END,
    watched, '', '', summary
FROM judged;
DROP TABLE numbered_outcomes;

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
ALTER TABLE captures ADD COLUMN nominal_temperature_c REAL;
ALTER TABLE captures ADD COLUMN nominal_humidity_pct REAL;
