-- A cache of histograms, which can be emptied at any time. Each row is whole in itself, and is believed
-- only while `version` matches the parts of the days that it covers.
CREATE TABLE IF NOT EXISTS rollups (
  -- A hash of the query that made the row, filters included.
  measure String,
  -- The first and last day, as in 2026-09-01/2026-09-30.
  span String,
  version String,
  -- What a retention period needs: the studies in the row, and the start of its first day.
  studies Array(String),
  hour DateTime('UTC'),
  built DateTime('UTC') DEFAULT now(),
  cells String CODEC(NONE)
)
ENGINE = ReplacingMergeTree(built)
ORDER BY (measure, span)
TTL built + INTERVAL 7 DAY
SETTINGS index_granularity = 1,
  old_parts_lifetime = 0, cleanup_delay_period = 1, max_cleanup_delay_period = 3, cleanup_delay_period_random_add = 1;
