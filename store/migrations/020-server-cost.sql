-- The load test: one row for each turn of an arm and workload. server-cost/rows.ts explains the columns.
CREATE TABLE IF NOT EXISTS load_slices (
  run String,
  machine LowCardinality(String),
  versions LowCardinality(String),
  round UInt16,
  position UInt16,
  suite LowCardinality(String),
  label LowCardinality(String),
  definition LowCardinality(String),
  version LowCardinality(String),
  cipher LowCardinality(String),
  key_exchange LowCardinality(String),
  signature LowCardinality(String),
  server LowCardinality(String),
  method LowCardinality(String),
  workload LowCardinality(String),
  requests_per_page UInt16,
  concurrency UInt16,
  seconds Float64,
  requests UInt32,
  errors Map(String, UInt32),
  body_bytes UInt64,
  chain_bytes UInt32,
  server_cpu_s Nullable(Float64),
  server_busy Nullable(Float64),
  generator_busy Float64,
  starved Float64,
  latency_values Array(UInt32),
  latency_counts Array(UInt32)
)
ENGINE = ReplacingMergeTree
ORDER BY (run, machine, position, round)
SETTINGS fsync_after_insert = 1;

-- The CPU time of public-key operations, for the cost model.
CREATE TABLE IF NOT EXISTS primitive_timings (
  run String,
  machine LowCardinality(String),
  versions LowCardinality(String),
  round UInt16,
  primitive LowCardinality(String),
  operation LowCardinality(String),
  count UInt32,
  cpu_s Float64
)
ENGINE = ReplacingMergeTree
ORDER BY (run, machine, primitive, operation, round)
SETTINGS fsync_after_insert = 1;
