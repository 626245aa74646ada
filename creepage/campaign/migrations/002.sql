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
    outdated INTEGER NOT NULL,
    summary TEXT NOT NULL
);
WITH records AS (
    SELECT number, run, json_extract(data, '$.time_s') AS time_s,
        json_extract(data, '$.duration_s') AS duration_s,
        json_extract(data, '$.measured_kv') AS measured_kv, json_extract(data, '$.harmonics') AS harmonics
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
    wrong_voltage, withdrawn, outdated, summary
)
SELECT place, id, at, operator, simulated, note, run, coating, voltage_kv,
    CASE WHEN flashed THEN 'flashover' WHEN outcome NOTNULL AND watched THEN 'withstood' ELSE 'cut short' END,
    CASE
        WHEN outcome NOTNULL AND NOT flashed THEN CASE outcome WHEN 0 THEN 'none' WHEN 1 THEN 'some' ELSE 'severe' END
        WHEN json_extract(totals, '$.first_events_s."severe arcing"') NOTNULL THEN 'severe'
        WHEN json_extract(totals, '$.first_events_s.arcing') NOTNULL THEN 'some'
        ELSE 'none'
    END,
    watched, '', '',
    -- Its corrections of a shunt or a divider reached only the captures.
    run IN (
        SELECT captures.run FROM amendments JOIN captures ON captures.id = amendments.record
        WHERE "table" = 'captures' AND field IN ('current_gain', 'voltage_gain') AND purpose = 'monitor'
    )
    -- Nor did it ask whether the voltage held, or a current was seen. Doubtful tests are judged again.
    OR (outcome NOTNULL AND watched AND NOT flashed AND run IN (
        SELECT records.run FROM records JOIN runs ON runs.id = records.run
        WHERE json_valid(recipe) GROUP BY records.run
        HAVING min(measured_kv) < judged.voltage_kv * (1 - json_extract(recipe, '$.voltage.tolerance_pct') / 100.0)
            OR count(harmonics) = 0
            OR json_extract(judged.totals, '$.max_ma') <= json_extract(recipe, '$.record.min_current_ma')
    )),
    summary
FROM judged;
-- These make the exports and models stale that used such outcomes.
INSERT INTO amendments ("table", record, field, old, new, at, operator, reason)
SELECT 'outcomes', id, 'outdated', 'false', 'true', at, 'Creepage', 'It is counted again from its records'
FROM outcomes WHERE outdated
UNION ALL
SELECT 'outcomes', id, 'watched', 'true', 'false', at, 'Creepage', 'Too little of the test was watched'
FROM outcomes WHERE NOT watched AND id IN (SELECT id FROM numbered_outcomes WHERE outcome NOTNULL);
DROP TABLE numbered_outcomes;

CREATE TABLE series (
    id TEXT PRIMARY KEY,
    at REAL NOT NULL,
    operator TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    note TEXT NOT NULL,
    run TEXT NOT NULL REFERENCES runs,
    step TEXT NOT NULL,
    position INTEGER NOT NULL,
    voltage_kv REAL NOT NULL,
    mains_hz REAL NOT NULL,
    series_ohm REAL NOT NULL,
    shunt_ohm REAL NOT NULL,
    current_gain REAL NOT NULL,
    voltage_gain REAL,
    bins_ma TEXT NOT NULL,
    every_cycle INTEGER NOT NULL,
    serial INTEGER,
    checksum INTEGER
);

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

ALTER TABLE specimens ADD COLUMN maker TEXT NOT NULL DEFAULT '';
ALTER TABLE specimens ADD COLUMN model TEXT NOT NULL DEFAULT '';
ALTER TABLE specimens ADD COLUMN serial_number TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN batch TEXT NOT NULL DEFAULT '';
ALTER TABLE coatings ADD COLUMN batch TEXT NOT NULL DEFAULT '';

CREATE TABLE photos (
    id TEXT PRIMARY KEY,
    at REAL NOT NULL,
    operator TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    note TEXT NOT NULL,
    specimen TEXT NOT NULL REFERENCES specimens,
    source TEXT NOT NULL,
    suffix TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    withdrawn TEXT NOT NULL,
    serial INTEGER,
    checksum INTEGER
);
