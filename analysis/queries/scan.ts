/** Reads a measure from the rows themselves. */

import { DAY_MS } from "../../common/durations.ts";
import { count } from "../../common/text/wording.ts";
import type { Params } from "../../store/store.ts";
import { type Dimension, dimensions } from "../../study/record/dimensions.ts";
import { fields, fieldsWith } from "../../study/record/fields.ts";
import { QuestionError, type Selection } from "../question/question.ts";
import { hashOf, labelColumn, type Scope, type Shard, shardsOf } from "../question/scope.ts";
import { type Histogram, histogramOf, merged } from "../statistics/histogram.ts";
import { conditionsOf, readSettings } from "./conditions.ts";
import type { Measure } from "./measures.ts";
import { type ArraysRow, readArrays } from "./native.ts";

/** The values of a cell's dimensions and labels, as text. */
export type Key = Record<string, string>;

export interface Cell {
  key: Key;
  histogram: Histogram;
}

export const mergedCells = (cells: readonly Cell[]): Histogram =>
  cells.length === 1 && cells[0] ? cells[0].histogram : merged(cells.map((cell) => cell.histogram));

const MAX_CELLS = 100_000;

export function refuseTooMany(cells: number): void {
  if (cells <= MAX_CELLS) return;
  throw new QuestionError(
    `That makes over ${count(MAX_CELLS)} groups of probes. Group by less, or add a filter.`,
  );
}

/** The impressions that are read to name the common cells. */
const SAMPLE = 50_000;
/** Among more cells than this, values repeat so seldom that listing them is quicker than counting them. */
const MANY_CELLS = 2000;
/** A cell's id starts with a short hash of its viewers, which finds a rare cell's rows without reading probes. */
const PREFIX_SHIFT = 52n;
/** Filtering arrays costs more than unfolding them, so the few rows that flags leave out are dropped last. */
const settings = { ...readSettings, query_plan_filter_push_down: 0 };

/** Some of a selection's days, and whether to keep them apart. */
interface Days {
  day?: string[];
  daily?: boolean;
}

/** The pieces of a scan's SQL. */
interface Clauses {
  /** The expressions that keep histograms apart, and their aliases. */
  cell: string;
  keys: string;
  /** The first two columns of an `ArraysRow`. */
  head: string;
  /** FROM and WHERE. */
  rows: string;
}

/** Spelling a number for each row would take longer than the rest of a scan, so it is hashed as it is. */
const unspelt = new Map(
  fieldsWith("filter")
    .filter((name) => fields[name].type === "Nullable(Float32)")
    .map((name) => [dimensions[name].sql, `ifNull(${name}, -1)`]),
);

/**
 * Adds whole numbers to an id, below its prefix. Each is a hash or a small number, so a sum with large odd factors
 * keeps them apart as well as hashing them again would, at a fraction of the cost.
 */
function mixed(id: string, numbers: string[]): string {
  const terms = numbers.map((sql) => `CAST((${sql}) AS UInt64) * 0x${hashOf(sql).slice(0, 15)}1`);
  return terms.length > 0 ? `bitXor(${id}, bitShiftRight(${terms.join(" + ")}, ${64n - PREFIX_SHIFT}))` : id;
}

const listed = (aliases: Record<string, string>) =>
  Object.entries(aliases).map(([alias, sql]) => `${sql} AS ${alias}`);

/**
 * Grouping by a hash is many times faster than by text, so a scan gives cells by id, and their names come from
 * queries of their own. Each shard answers for itself, so a key may come more than once.
 */
export class Scanner {
  readonly scope: Scope;
  readonly selection: Selection;
  readonly measure: Measure;
  /** The SQL of each dimension that is grouped by, other than the day of `hour`. */
  readonly keys: Record<string, string>;
  readonly #viewers: string;
  /** The part of a cell's id that an impression's probes share. */
  readonly #impression: string;
  readonly #cell: string;
  readonly #names = new Map<bigint, Key>();
  #sampled: Promise<unknown> | undefined;

  constructor(scope: Scope, selection: Selection, measure: Measure, by: readonly Dimension[]) {
    this.scope = scope;
    this.selection = selection;
    this.measure = measure;
    // Results are split by their conditions, so every key holds them.
    this.keys = Object.fromEntries(
      [...scope.conditions, ...by].flatMap((name) => {
        if (scope.relabelled.includes(name)) return [[name, labelColumn(name)]];
        return name === "day" ? [] : [[name, dimensions[name].sql]];
      }),
    );
    this.#viewers = `cityHash64(${Object.values(this.keys).map((sql) => `cityHash64(${unspelt.get(sql) ?? sql})`)})`;
    const ofImpression = measure.identity.filter((sql) => sql in (measure.columns ?? {}));
    const ofProbe = measure.identity.filter((sql) => !ofImpression.includes(sql));
    this.#impression = mixed(this.#viewers, ofImpression);
    this.#cell = `${mixed("impression", ofProbe)} AS cell`;
  }

  async histograms(days: Days): Promise<Cell[]> {
    const { value, second } = this.measure;
    await this.#sample(days);
    if (this.#names.size > MANY_CELLS) {
      return (await this.values(days, second)).flatMap(({ key, first, second: others }) => [
        { key, histogram: histogramOf(first) },
        ...(second ? [{ key: { ...key, second: "true" }, histogram: histogramOf(others) }] : []),
      ]);
    }
    const counted = ({ cell, keys, rows }: Clauses) =>
      second
        ? `SELECT ${keys}, grouping(first) AS kind, toInt32(first + second) AS value, count() AS n
           FROM (SELECT ${cell}, toInt32(${value}) AS first, toInt32(${second}) AS second ${rows})
           GROUP BY GROUPING SETS ((${keys}, first), (${keys}, second))`
        : `SELECT ${cell}, 0 AS kind, toInt32(${value}) AS value, count() AS n ${rows} GROUP BY ${keys}, value`;
    const cells = await this.#arrays(
      days,
      (clauses) => `SELECT ${clauses.head}, toUInt64(kind), groupArray(value), groupArray(toUInt32(n))
        FROM (${counted(clauses)}) GROUP BY ${clauses.keys}, kind`,
    );
    return cells.map(({ key, kind, first: values, second: counts }) => ({
      key: kind ? { ...key, second: "true" } : key,
      histogram: merged([
        { values, counts: new Uint32Array(counts.buffer, counts.byteOffset, counts.length) },
      ]),
    }));
  }

  /** Every value of the measure as `first`, each with the value of the expression `beside` as `second`. */
  values(days: Days, beside?: string): Promise<(ArraysRow & { key: Key })[]> {
    const lists = [this.measure.value, beside].map((sql) =>
      sql ? `groupArray(toInt32(${sql}))` : "emptyArrayInt32()",
    );
    return this.#arrays(
      days,
      ({ head, keys, rows }) =>
        `WITH ${this.#cell} SELECT ${head}, toUInt64(0), ${lists} ${rows} GROUP BY ${keys}`,
    );
  }

  /** `select` gives the columns of an `ArraysRow`. */
  async #arrays(days: Days, select: (clauses: Clauses) => string) {
    const daily = days.daily && !this.keys.day;
    const clauses = daily
      ? { cell: `${this.#cell}, day`, keys: "cell, day", head: "cell, toUInt64(day)" }
      : { cell: this.#cell, keys: "cell", head: "cell, toUInt64(0) AS no_day" };
    const conditions = this.#conditions(days);
    const { params } = conditions;
    const [shards] = await Promise.all([shardsOf(this.scope), this.#sample(days)]);
    const answers = shards.map(async (shard) => {
      const rows = this.#rows(`${shard.from} WHERE ${conditions.filters}`, {
        wanted: conditions.flags,
        daily,
      });
      const sql = `${select({ ...clauses, rows })} LIMIT ${2 * MAX_CELLS + 1}`;
      // Rows may go between the queries, and take their names with them.
      for (let tries = 0; tries < 3; tries++) {
        const cells = readArrays(await shard.node.bytes(sql, "Native", params, { settings }));
        refuseTooMany(cells.filter(({ kind }) => kind === 0).length);
        const unnamed = () => cells.filter(({ id }) => !this.#names.has(id));
        const prefixes = [...new Set(unnamed().map(({ id }) => id >> PREFIX_SHIFT))];
        const rare = `bitShiftRight(${this.#viewers}, ${PREFIX_SHIFT}) IN (${prefixes})`;
        if (prefixes.length > 0) await this.#learn(shard, `${conditions.where} AND ${rare}`, params);
        if (unnamed().length === 0) return cells;
      }
      throw new Error("The selected rows kept changing while they were read. Try again.");
    });
    return (await Promise.all(answers)).flat().map((row) => {
      const day = daily && { day: new Date(row.day * DAY_MS).toISOString().slice(0, 10) };
      return { ...row, key: { ...this.#names.get(row.id), ...day } };
    });
  }

  #conditions({ day = this.selection.day }: Days) {
    const conditions = conditionsOf({ ...this.selection, day });
    return { ...conditions, params: { ...conditions.params, ...this.measure.params } };
  }

  #sample(days: Days): Promise<unknown> {
    const { where, params } = this.#conditions(days);
    const learn = (shard: Shard) => this.#learn(shard, `${where} LIMIT ${SAMPLE}`, params);
    this.#sampled ??= shardsOf(this.scope).then((shards) => Promise.all(shards.map(learn)));
    return this.#sampled;
  }

  /** Names the cells of some rows. A replaced row names its cells as well as any, so this does without FINAL. */
  async #learn({ node, table }: Shard, where: string, params: Params): Promise<void> {
    const named = Object.keys(this.keys);
    const aliases = [...named.map((name) => `by_${name}`), ...this.measure.labels];
    const entries = [...named, ...this.measure.labels].map(
      (name, at) => `'${name}', toString(${aliases[at]})`,
    );
    const rows = this.#rows(`${table} WHERE ${where}`, { more: this.measure.naming });
    const found = await node.query<{ id: string; key: Key }>(
      `SELECT toString(cell) AS id, map(${entries}) AS key FROM (
         SELECT ${this.#cell}, ${aliases} ${rows} LIMIT 1 BY cell LIMIT ${MAX_CELLS + 1})`,
      params,
      { settings: { ...settings, max_block_size: 8192 } },
    );
    refuseTooMany(found.length);
    for (const { id, key } of found) this.#names.set(BigInt(id), key);
  }

  /** The FROM and WHERE clauses of the measure's rows, for the impressions of `from` that are `wanted`. */
  #rows(from: string, options: { wanted?: string; daily?: boolean; more?: Measure["arrays"] }): string {
    const { wanted = "true", daily, more } = options;
    const { columns, when = "true", where = "true" } = this.measure;
    const arrays = { ...this.measure.arrays, ...more };
    const own = listed({
      ...Object.fromEntries(Object.entries(this.keys).map(([name, sql]) => [`by_${name}`, sql])),
      ...columns,
      ...arrays,
      impression: this.#impression,
      ...(daily && { day: "toUInt16(toDate(hour))" }),
      kept: `${wanted} AND ${when}`,
    });
    const unfolded = Object.keys(arrays);
    return `FROM (SELECT ${own} FROM ${from}) ${unfolded.length > 0 ? `ARRAY JOIN ${unfolded}` : ""}
      WHERE kept AND ${where}`;
  }
}
