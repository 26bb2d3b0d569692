-- These tables sync each insert and merge, because the collector drops its copy of a row once it is inserted.
-- Replaced parts are then of no use, and go at once: they would outlive a retention period.

-- One row for each impression. A plan writes it with progress 0, and each beacon writes it again
-- with more, so reads need FINAL. Every key column comes from the plan, never from a beacon's arrival.
-- shard by: id
CREATE TABLE IF NOT EXISTS impressions (
  source Enum8('field' = 1, 'lab' = 2, 'synthetic' = 3, 'imported' = 4),
  study LowCardinality(String),
  revision LowCardinality(String),
  hour DateTime('UTC'),
  id UInt64,
  progress UInt16,
  campaign LowCardinality(String),
  basis LowCardinality(String),
  method LowCardinality(String),
  browser LowCardinality(String),
  browser_version UInt16,
  browser_engine LowCardinality(String),
  os LowCardinality(String),
  device LowCardinality(String),
  country LowCardinality(String),
  bot Bool,
  hosting Bool,
  seen Nullable(Bool),
  repeat_viewer Bool ALIAS ifNull(seen, false),
  coarse_clock Bool,
  overloaded Bool,
  intercepted Bool,
  rtt Nullable(Decimal32(1)),
  probe Nested(
    suite LowCardinality(String),
    definition LowCardinality(String),
    engine LowCardinality(String),
    cold Bool,
    position Nullable(UInt8),
    outcome Enum8(
      'ok' = 1, 'hidden' = 2, 'refused' = 3, 'timed_out' = 4, 'blocked' = 5, 'reused' = 6, 'resumed' = 7,
      'mismatch' = 8, 'no_timing' = 9, 'implausible' = 10, 'abandoned' = 11, 'unreported' = 12
    ),
    tls Nullable(Decimal32(1)),
    connect Nullable(Decimal32(1)),
    version LowCardinality(Nullable(String)),
    cipher LowCardinality(Nullable(String)),
    resumed Nullable(Bool),
    reused Nullable(Bool),
    chain_bytes Nullable(UInt32),
    server_ms Nullable(Decimal32(1)),
    overloaded Nullable(Bool)
  )
)
ENGINE = ReplacingMergeTree(progress)
PARTITION BY (source, toDate(hour))
ORDER BY (study, hour, id)
-- A merge costs more than an insert, so about twenty parts wait to share one.
SETTINGS merge_selector_base = 20,
  fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1,
  old_parts_lifetime = 0, cleanup_delay_period = 1, max_cleanup_delay_period = 3, cleanup_delay_period_random_add = 1;

-- Failed attempts, as the endpoints saw them. A browser may try a probe twice; the lowest failure stands.
-- shard by: id
CREATE TABLE IF NOT EXISTS attempts (
  source Enum8('field' = 1, 'lab' = 2, 'synthetic' = 3, 'imported' = 4),
  study LowCardinality(String),
  hour DateTime('UTC'),
  id UInt64,
  position UInt8,
  failure Enum8('no_shared_parameters' = 1, 'client_alert' = 2, 'stalled' = 3)
)
ENGINE = ReplacingMergeTree
PARTITION BY (source, toDate(hour))
ORDER BY (study, hour, id, position, failure)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1,
  old_parts_lifetime = 0, cleanup_delay_period = 1, max_cleanup_delay_period = 3, cleanup_delay_period_random_add = 1;

-- Requests that left no impression, by reason. Each batch has its own id, so a replay counts once.
CREATE TABLE IF NOT EXISTS tallies (
  source Enum8('field' = 1, 'lab' = 2, 'synthetic' = 3, 'imported' = 4),
  study LowCardinality(String),
  hour DateTime('UTC'),
  id UInt64,
  route Enum8('plan' = 1, 'beacon' = 2),
  reason LowCardinality(String),
  count UInt64
)
ENGINE = ReplacingMergeTree
PARTITION BY (source, toDate(hour))
ORDER BY (study, hour, id, route, reason)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1,
  old_parts_lifetime = 0, cleanup_delay_period = 1, max_cleanup_delay_period = 3, cleanup_delay_period_random_add = 1;

-- Every state of a study that issued plans, as JSON.
CREATE TABLE IF NOT EXISTS revisions (
  study LowCardinality(String),
  revision String,
  loaded DateTime('UTC'),
  settings String
)
ENGINE = ReplacingMergeTree(loaded)
ORDER BY (study, revision)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1,
  old_parts_lifetime = 0, cleanup_delay_period = 1, max_cleanup_delay_period = 3, cleanup_delay_period_random_add = 1;
