ALTER TABLE specimens ADD COLUMN overvoltage_curve TEXT NOT NULL DEFAULT '[]';
