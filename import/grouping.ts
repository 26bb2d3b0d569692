/** The SQL that turns staged probes into impressions, and stores those. */
import { DAY_S, HOUR_S } from "../common/durations.ts";
import { VERSION } from "../common/version.ts";
import { quoted } from "../store/parameters.ts";
import { fields } from "../study/record/fields.ts";
import { MS_TYPE, metricNames } from "../study/record/metrics.ts";
import { outcomeCode, outcomes } from "../study/rows.ts";
import { RULES } from "../study/timings.ts";
import { type Codes, decoded } from "./codes.ts";
import { LINES } from "./stage.ts";
import { filledFields, type ViewerCodes } from "./viewers.ts";

export const MAX_PROBES = 256;
/** With repeats. It bounds the memory that a file with one id on every row takes. */
export const MAX_ROWS_EACH = 10_000;

export const probeColumns = ["suite", "cold", "outcome", "position", ...metricNames];

/** An impression of the file. Its `label` is the hash of the file's id for it, and `line` is where it starts. */
export const impressionColumns = `
  label UInt64, line UInt32, hour DateTime('UTC'), too_long Bool, disagrees Bool,
  ${filledFields.map((name) => `${name} ${fields[name].type.replace(/LowCardinality\((.*)\)/, "$1")}`)},
  probes Nested(suite String, cold Bool, outcome Int8, position Nullable(UInt8),
    ${metricNames.map((name) => `${name} ${MS_TYPE}`)})`;

/**
 * ClickHouse copies the rows of `impressions` one by one, at ten times the cost of the rest, if it must split a block
 * among days or look in it for versions of a row. So grouped rows are kept by day, and inserted in the blocks they are read in.
 */
export const BY_DAY = "toDate(hour)";
export const WHOLE_DAYS = {
  min_insert_block_size_rows: 0,
  min_insert_block_size_bytes: 0,
  optimize_on_insert: 0,
  max_insert_threads: 2,
};

/** One row an impression, with each (suite, cold) once. Of rows that agree, one that gives a position is kept. */
export function grouped(staged: string, suites: Codes, viewers: ViewerCodes, keepFirst: boolean) {
  const part = (probe: string, name: string) => `${probe}.${probeColumns.indexOf(name) + 2}`;
  const rank = keepFirst ? "line" : `line + ${LINES} * (position < 0)`;
  const first = (name: string) => (keepFirst ? `argMinIf(${name}, line, ${name} > 0)` : `max(${name})`);
  const result = probeColumns.filter((name) => name !== "position").map((name) => part("p", name));
  const disagrees = `${filledFields.map((name) => `first_${name} != minIf(${name}, ${name} > 0)`).join(" OR ")}
    OR (length(kept) < length(given) AND length(kept) < arrayUniq(arrayMap(p -> cityHash64(${result}), given)))`;
  return `
    WITH ${filledFields.map((name) => `${first(name)} AS first_${name}`)},
      arraySort(p -> p.1, groupArray(${MAX_ROWS_EACH})((${rank}, ${probeColumns}))) AS given,
      arrayEnumerateUniq(arrayMap(p -> ${part("p", "suite")} * 2 + ${part("p", "cold")}, given)) AS repeats,
      arrayFilter((p, nth) -> nth = 1, given, repeats) AS kept
    SELECT label, min(line), intDiv(min(second), ${HOUR_S}) * ${HOUR_S},
      length(kept) > ${MAX_PROBES} OR count() > ${MAX_ROWS_EACH}, ${keepFirst ? "false" : disagrees},
      ${filledFields.map((name) => decoded(viewers[name], `first_${name}`))},
      arrayMap(code -> ${decoded(suites, "code")}, ${part("kept", "suite")}),
      ${part("kept", "cold")}, ${part("kept", "outcome")},
      arrayMap(place -> nullIf(place, -1), ${part("kept", "position")}),
      ${metricNames.map((name) => `arrayMap(t -> toDecimal32(nullIf(t, -1), 1) / 10, ${part("kept", name)})`)}
    FROM ${staged} GROUP BY label`;
}

export const daysIn = (staged: string) =>
  `SELECT count() AS rows, uniqExact(intDiv(second, ${DAY_S})) AS days FROM ${staged}`;

/** The first line of the first impression with each fault, or 0. */
export interface Faults {
  first_too_long: number;
  first_disagreeing: number;
}

export const FAULTS = "minIf(line, too_long) AS first_too_long, minIf(line, disagrees) AS first_disagreeing";

/** What a file holds. */
export interface Tally extends Faults {
  impressions: number;
  bots: number;
  probe_count: number;
  /** Of probes, in the order of `outcomes`. */
  counts: number[];
}

export const tallyOf = (table: string) => `
  SELECT count() AS impressions, countIf(bot) AS bots, sum(length(probes.outcome)) AS probe_count,
    [${outcomes.map((outcome) => `sum(countEqual(probes.outcome, toInt8(${outcomeCode(outcome)})))`)}] AS counts, ${FAULTS}
  FROM ${table}`;

/** The round trip is the shortest TCP handshake. More probes make a later version of the row. */
export const insertion = (id: string, from: string) => `
  INSERT INTO impressions (source, study, hour, id, progress, rules, software, ${filledFields}, rtt,
    ${probeColumns.map((name) => `probe.${name}`)})
  SELECT 'imported', {dataset:String}, hour, ${id}, 1 + length(probes.cold), ${RULES}, ${quoted(VERSION)},
    ${filledFields},
    arrayReduce('min', arrayMap((outcome, tls, connect) -> if(outcome = ${outcomeCode("ok")} AND connect > tls, connect - tls, NULL),
      probes.outcome, probes.tls, probes.connect)),
    ${probeColumns.map((name) => `probes.${name}`)}
  FROM ${from}`;
