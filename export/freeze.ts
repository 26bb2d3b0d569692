/** Copies the selection aside, so that data which arrives during an export cannot make two of its tables differ. */

import { conditionsOf, readSettings } from "../analysis/queries/conditions.ts";
import { leftPlace } from "../analysis/queries/measures.ts";
import { QuestionError, type Selection } from "../analysis/question/question.ts";
import { UNTRIED } from "../analysis/views/timed-groups.ts";
import type { Settings } from "../store/connection.ts";
import type { Store } from "../store/store.ts";
import type { CreateTable } from "../store/working-table.ts";
import { type Dimension, dimensions } from "../study/record/dimensions.ts";
import { type Metric, MS_TYPE, metricNames } from "../study/record/metrics.ts";
import { outcomeCode } from "../study/rows.ts";
import { MINIMUM, type ProbeKind } from "./counters.ts";
import { BLOCKS_PER_RELEASE } from "./history.ts";
import type { Entry } from "./ledger.ts";
import { MARK, STATE } from "./marks.ts";
import { backgroundFields, laterMetrics } from "./releasable.ts";

/** A set of kinds is one 64-bit mask. */
export const MAX_KINDS = 63;
const THINNEST_SLICE = 20;

export const TIMINGS = `Array(${MS_TYPE})`;

export const settings: Settings = {
  ...readSettings,
  max_bytes_before_external_sort: 2 ** 29,
  max_insert_threads: 4,
  min_insert_block_size_rows: 200_000,
};

export interface Workspace {
  store: Store;
  create: CreateTable;
  signal?: AbortSignal;
}

export const query = <Row>(
  { store, signal }: Pick<Workspace, "store" | "signal">,
  sql: string,
  params = {},
  more: Settings = {},
) => store.query<Row>(sql, params, { settings: { ...settings, ...more }, signal });

const kindHash = (suite: string, definition: string, engine: string, cold: string) =>
  `cityHash64(cityHash64(${suite}), cityHash64(${definition}), cityHash64(${engine}), ${cold})`;

/** The kinds of probe that may be common enough to release, each with the hash that `freeze` knows it by. */
export async function kindsIn(
  space: Workspace,
  selection: Selection,
): Promise<(ProbeKind & { hash: string })[]> {
  const { where, params } = conditionsOf(selection);
  const found = await query<ProbeKind & { hash: string }>(
    space,
    `SELECT any(probe.suite) AS suite, any(probe.definition) AS definition, any(probe.engine) AS engine,
       any(probe.cold) AS cold, toString(code) AS hash
     FROM impressions ARRAY JOIN probe WHERE ${where}
     GROUP BY ${kindHash("probe.suite", "probe.definition", "probe.engine", "probe.cold")} AS code
     HAVING count() >= ${MINIMUM} ORDER BY cold, suite, definition, engine`,
    params,
  );
  const wanted = selection.suite?.map((suite) => suite.toLowerCase());
  const kinds = found.filter(({ suite }) => !wanted?.length || wanted.includes(suite.toLowerCase()));
  if (kinds.length <= MAX_KINDS) return kinds;
  throw new QuestionError(
    `A package holds up to ${MAX_KINDS} arms, cold ones included. Choose some with --suite.`,
  );
}

// ClickHouse can misread the `.null` part of a column that older parts lack, so this reads all of it.
const isTimed = (metric: Metric) => `arrayExists(t -> isNotNull(t), probe.${metric})`;
/** A cohort's `recorded`. */
const RECORDED = `if(${metricNames.map(isTimed).join(" OR ")},
  ${laterMetrics.map((metric, place) => `${2 ** place} * ${isTimed(metric)}`).join(" + ")}, -1)`;

/** The block in which each impression was last released, and its state then. */
const RELEASED = `
  SELECT mark, max(indexOf({drafts:Array(UInt32)}, draft) * ${BLOCKS_PER_RELEASE} + block) AS last_block,
    any(state) AS last_state
  FROM export_marks WHERE draft IN {drafts:Array(UInt32)} AND source = {source:String} GROUP BY mark`;

const DOUBTFUL =
  "(study, day) IN (SELECT arrayJoin(arrayZip({doubtful_studies:Array(String)}, {doubtful_days:Array(Date)})))";

/** The dimensions that a package tells viewers apart by. */
export interface Split {
  /** These are merged into Other where groups are small. */
  by: readonly Dimension[];
  /** These never are: the conditions that are not pooled, and the dimensions of the weights. */
  strata: readonly Dimension[];
}

export interface Frozen extends Split {
  table: string;
}

export const labelledIn = ({ by, strata }: Split): Dimension[] => [...new Set([...by, ...strata])];

/** Whether the outcome `o` is a timing or a failure. */
export const IS_TRIED = `toInt8(o) NOT IN (${UNTRIED.map(outcomeCode)})`;

/**
 * In the copy, a probe's `kind` is its place in `kinds` from 1, or 0 if it is never released.
 * Only the probe during which the viewer left is `abandoned`, so that withholding it blames no later one.
 * On the `doubtful` days of a study, an impression with no mark may have been released under another id.
 */
export async function freeze(
  space: Workspace,
  selection: Selection,
  split: Split,
  kinds: readonly { hash: string }[],
  releases: readonly Entry[],
  doubtful: readonly { study: string; days: string[] }[],
): Promise<Frozen> {
  const { where, params } = conditionsOf(selection);
  const labels = labelledIn(split).map((name) => `by_${name}`);
  const texts = [...backgroundFields, ...labels];
  const table = await space.create(`(
    cohort UInt64, parent UInt64, changed Bool, slice UInt8, recorded Int32, mark UInt64, state UInt32, day Date,
    rtt ${MS_TYPE}, ${texts.map((name) => `${name} LowCardinality(String)`)}, kind Array(UInt8), outcome Array(Int8),
    ${metricNames.map((metric) => `${metric} ${TIMINGS}`)},
    tried Array(UInt8) ALIAS arrayMap((k, o) -> k * (${IS_TRIED}), kind, outcome))`);
  const [abandoned, unreported] = [outcomeCode("abandoned"), outcomeCode("unreported")];
  const earlier = releases.length > 0;
  await query(
    space,
    `INSERT INTO ${table}
     SELECT cityHash64(parent, changed, slice, recorded, ${["study", ...labels].map((name) => `cityHash64(${name})`)}),
       ${earlier ? "last_block" : "0"} AS parent,
       ${earlier ? `if(parent > 0, last_state != state, ${DOUBTFUL})` : "false"} AS changed,
       if(parent = 0, 0, least(${THINNEST_SLICE}, bitCount(bitXor(cityHash64(mark, parent) AS luck, luck - 1)) - 1)) AS slice,
       recorded, mark, state, day, rtt, ${texts.map((name) => `ifNull(toString(${name}), '')`)}, kind,
       arrayMap((o, i) -> if(o = ${abandoned} AND i != left_at, ${unreported}, o), outcome, arrayEnumerate(outcome)),
       ${metricNames.map((metric) => `arrayMap((t, o) -> if(${IS_TRIED}, t, NULL), ${metric}, outcome)`)}
     FROM (
       SELECT ${MARK} AS mark, ${STATE} AS state, ${RECORDED} AS recorded, toDate(hour) AS day,
         rtt, ${backgroundFields},
         ${labelledIn(split)
           .map((name) => `${dimensions[name].sql} AS by_${name},`)
           .join(" ")}
         arrayMap((s, d, e, c) -> transform(${kindHash("s", "d", "e", "c")}, {hashes:Array(UInt64)},
             {places:Array(UInt8)}, toUInt8(0)),
           probe.suite, probe.definition, probe.engine, probe.cold) AS kind,
         CAST(probe.outcome, 'Array(Int8)') AS outcome, arrayMap(o -> toInt32(-o), outcome) AS timings,
         ${leftPlace(selection)} AS left_at,
         ${metricNames.map((metric) => `probe.${metric} AS ${metric}`)}
       FROM impressions FINAL WHERE ${where}) AS selected
     ${earlier ? `LEFT JOIN (${RELEASED}) AS earlier USING mark` : ""}
     WHERE arrayExists((k, o) -> k > 0 AND o != ${unreported}, kind, outcome)`,
    {
      ...params,
      hashes: kinds.map(({ hash }) => BigInt(hash)),
      places: kinds.map((_, place) => place + 1),
      drafts: releases.map(({ draft }) => draft),
      doubtful_studies: doubtful.flatMap(({ study, days }) => days.map(() => study)),
      doubtful_days: doubtful.flatMap(({ days }) => days),
    },
    { join_algorithm: "grace_hash", max_bytes_in_join: 2 ** 30 },
  );
  return { table, ...split };
}
