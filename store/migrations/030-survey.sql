-- One row for each survey. `list` identifies the targets, so that an interrupted scan can be resumed.
CREATE TABLE IF NOT EXISTS survey_scans (
  scan String,
  started DateTime64(3, 'UTC'),
  updated DateTime64(3, 'UTC'),
  finished Bool,
  list String
)
ENGINE = ReplacingMergeTree(updated)
ORDER BY scan
SETTINGS fsync_after_insert = 1;

-- One row for each host of a survey, as `survey scan` prints it. A finding is 'yes', 'no' or 'unknown'.
CREATE TABLE IF NOT EXISTS survey_hosts (
  scan LowCardinality(String),
  host String,
  port UInt16,
  status LowCardinality(String),
  detail Nullable(String),
  rank Nullable(UInt32),
  name String,
  address Nullable(String),
  time DateTime64(3, 'UTC'),
  connections UInt16,
  protocols Map(LowCardinality(String), LowCardinality(String)),
  suites Array(Tuple(
    protocol LowCardinality(String), id LowCardinality(String), name LowCardinality(String),
    exchange LowCardinality(Nullable(String)), authentication LowCardinality(Nullable(String)),
    cipher LowCardinality(String), mac LowCardinality(String), preference Nullable(UInt8),
    dh_bits Nullable(UInt32))),
  all_found Bool,
  `order` LowCardinality(String),
  chacha20_exception LowCardinality(String),
  orders Array(Tuple(
    protocol LowCardinality(String), `order` LowCardinality(String), chacha20_exception LowCardinality(String))),
  preferred Tuple(
    protocol LowCardinality(Nullable(String)), suite LowCardinality(Nullable(String)),
    exchange LowCardinality(Nullable(String)), cipher LowCardinality(Nullable(String)),
    `group` LowCardinality(Nullable(String)), dh_bits Nullable(UInt32)),
  forward_secrecy Tuple(supported LowCardinality(String), preferred LowCardinality(String)),
  dh_bits Array(UInt32),
  weak_dh LowCardinality(String),
  weak_ecdh LowCardinality(String),
  groups Array(Tuple(
    protocol LowCardinality(String), id LowCardinality(String), name LowCardinality(String),
    kind LowCardinality(String))),
  hybrid LowCardinality(String),
  key_reuse Tuple(dhe LowCardinality(String), ecdhe LowCardinality(String), tls13 LowCardinality(String)),
  chains Array(Tuple(
    certificates Array(Tuple(
      subject String, issuer String, key LowCardinality(String), key_bits Nullable(UInt32),
      signature LowCardinality(String), not_after Nullable(String), bytes UInt32, sha256 String)),
    length UInt8, bytes UInt32, complete LowCardinality(String), trusted LowCardinality(String),
    problem LowCardinality(Nullable(String)), root Nullable(String),
    authorities Array(Tuple(key LowCardinality(String), key_bits Nullable(UInt32), signature LowCardinality(String))),
    security_bits Nullable(UInt16), name_matches LowCardinality(String))),
  ocsp_stapling LowCardinality(String),
  session_tickets LowCardinality(String),
  ticket_hint_seconds Nullable(UInt32),
  intolerance Map(LowCardinality(String), LowCardinality(String)),
  fallback LowCardinality(String),
  browser Tuple(
    protocol LowCardinality(Nullable(String)), suite LowCardinality(Nullable(String)),
    exchange LowCardinality(Nullable(String)), cipher LowCardinality(Nullable(String)),
    `group` LowCardinality(Nullable(String)), dh_bits Nullable(UInt32),
    connects LowCardinality(String), hello_retry LowCardinality(String)),
  -- What a host's suites have, each once. Reports read these, and not the much longer `suites`.
  suite_names Array(LowCardinality(String)) MATERIALIZED arrayDistinct(suites.name),
  exchanges Array(LowCardinality(String)) MATERIALIZED arrayDistinct(suites.exchange),
  authentications Array(LowCardinality(String)) MATERIALIZED arrayDistinct(suites.authentication),
  ciphers Array(LowCardinality(String)) MATERIALIZED arrayDistinct(suites.cipher),
  tls12_ciphers Array(LowCardinality(String))
    MATERIALIZED arrayDistinct(arrayFilter((each, protocol) -> protocol = 'TLSv1.2', suites.cipher, suites.protocol)),
  macs Array(LowCardinality(String)) MATERIALIZED arrayDistinct(suites.mac),
  dhe_bits Array(UInt32)
    MATERIALIZED arrayDistinct(arrayFilter((bits, each) -> each = 'DHE', suites.dh_bits, suites.exchange))
)
ENGINE = ReplacingMergeTree(time)
ORDER BY (scan, host, port)
SETTINGS fsync_after_insert = 1;
