/** Reads a measure from the rows themselves. */
import { type Scope, shardsOf } from "../scope.ts";
import { type Dimension, dimensions, QuestionError, type Selection } from "../selection.ts";
import { type Histogram, merged } from "../statistics/histogram.ts";
import { conditionsOf, readSettings } from "./conditions.ts";
import type { Measure } from "./measures.ts";
import { type ArraysRow, readArrays } from "./native.ts";

/** The values of a cell's dimensions and labels, as text. */
export type Key = Record<string, string>;

export interface Cell {
  key: Key;
  histogram: Histogram;
}

export const MAX_CELLS = 100_000;

const listed = (aliases: Record<string, string> = {}) =>
  Object.entries(aliases).map(([alias, sql]) => `${sql} AS ${alias}`);

/** The FROM and WHERE clauses of a measure's rows, each of which has its `cell` and its `day`. */
function rowsOf(measure: Measure, keys: Record<string, string>, daily: boolean, from: string, where: string) {
  const { columns, arrays = {}, identity } = measure;
  const viewer = `cityHash64(${Object.keys(keys).map((alias) => `cityHash64(${alias})`)}) AS viewer`;
  const day = `${daily ? "toUInt16(toDate(hour))" : "materialize(toUInt16(0))"} AS day`;
  const unfolded = Object.keys(arrays);
  return {
    cell: `cityHash64(${["viewer", ...identity]}) AS cell`,
    rows: `FROM (SELECT ${[...listed(keys), ...listed(columns), ...listed(arrays), viewer, day]} FROM ${from} WHERE ${where})
      ${unfolded.length > 0 ? `ARRAY JOIN ${unfolded}` : ""} WHERE ${measure.where ?? "true"}`,
  };
}

const dayNamed = (days: number) => new Date(days * 86_400_000).toISOString().slice(0, 10);

/**
 * Runs `select`, which gives the columns of an `ArraysRow`, and names each cell. Grouping by a hash is many
 * times faster than by text, so the names come from a second query, which stops once it has seen them all.
 * Each shard answers for itself, so a key may come more than once.
 */
export async function scanArrays(
  scope: Scope,
  selection: Selection,
  measure: Measure,
  by: readonly Dimension[],
  select: (cell: string, rows: string) => string,
): Promise<(ArraysRow & { key: Key })[]> {
  const conditions = conditionsOf(selection);
  const params = { ...conditions.params, ...measure.params };
  const named = by.filter((name) => name !== "day");
  const keys = Object.fromEntries(named.map((name) => [`by_${name}`, dimensions[name].sql]));
  const aliases = [...Object.keys(keys), ...measure.labels];
  const key = `map(${[...named, ...measure.labels].map((name, index) => `'${name}', toString(${aliases[index]})`)})`;

  const answers = (await shardsOf(scope)).map(async ({ node, from }) => {
    const { cell, rows } = rowsOf(measure, keys, by.includes("day"), from, conditions.where);
    // Rows may come or go between the two queries. The second try reads every name.
    for (let tries = 0; tries < 4; tries++) {
      const cells = readArrays(
        await node.bytes(select(cell, rows), "Native", params, { settings: readSettings }),
      );
      if (cells.length > MAX_CELLS) {
        throw new QuestionError(
          `That makes over ${MAX_CELLS} groups of probes. Group by less, or add a filter.`,
        );
      }
      if (cells.length === 0) return [];
      const limit = tries === 0 ? `LIMIT ${new Set(cells.map(({ id }) => id)).size}` : "";
      const found = await node.query<{ id: string; key: Key }>(
        `SELECT toString(cell) AS id, ${key} AS key FROM (SELECT ${cell}, ${aliases} ${rows} LIMIT 1 BY cell ${limit})`,
        params,
        { settings: { ...readSettings, max_block_size: 4096 } },
      );
      const names = new Map(found.map(({ id, key }) => [BigInt(id), key]));
      if (!cells.every(({ id }) => names.has(id))) continue;
      return cells.map((row) => ({
        ...row,
        key: { ...names.get(row.id), ...(by.includes("day") && { day: dayNamed(row.day) }) },
      }));
    }
    throw new Error("The selected rows kept changing while they were read. Try again.");
  });
  return (await Promise.all(answers)).flat();
}

export async function scan(
  scope: Scope,
  selection: Selection,
  measure: Measure,
  by: readonly Dimension[],
): Promise<Cell[]> {
  const first = `toInt32(${measure.value})`;
  const counted = (cell: string, rows: string) =>
    measure.second
      ? `SELECT cell, day, grouping(first) AS kind, toInt32(first + second) AS value, count() AS n
         FROM (SELECT ${cell}, day, ${first} AS first, toInt32(${measure.second}) AS second ${rows})
         GROUP BY GROUPING SETS ((cell, day, first), (cell, day, second))`
      : `SELECT ${cell}, day, 0 AS kind, ${first} AS value, count() AS n ${rows} GROUP BY cell, day, value`;
  const cells = await scanArrays(
    scope,
    selection,
    measure,
    by,
    (cell, rows) => `SELECT cell, toUInt64(day), toUInt64(kind), groupArray(value), groupArray(toUInt32(n))
      FROM (${counted(cell, rows)}) GROUP BY cell, day, kind`,
  );
  return cells.map(({ key, kind, first: values, second: counts }) => ({
    key: kind ? { ...key, second: "true" } : key,
    histogram: merged([{ values, counts: new Uint32Array(counts.buffer, counts.byteOffset, counts.length) }]),
  }));
}

export const mergedCells = (cells: readonly Cell[]): Histogram =>
  cells.length === 1 && cells[0] ? cells[0].histogram : merged(cells.map((cell) => cell.histogram));
