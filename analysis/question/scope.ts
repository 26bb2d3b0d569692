/** A question made definite against a store: its source, and the state of that source's days. */

import { createHash } from "node:crypto";
import { identifier } from "../../store/parameters.ts";
import type { Part, Store } from "../../store/store.ts";
import { storedChains } from "../../store/tables/definitions.ts";
import type { ChainShape } from "../../study/chain-shape.ts";
import { type Dimension, dimensionNames } from "../../study/record/dimensions.ts";
import { type Source, sources } from "../../study/rows.ts";
import type { Study } from "../../study/study.ts";
import { conditionNames, type Question, QuestionError } from "./question.ts";

export interface Day {
  day: string;
  /** Changes whenever the day's rows do. */
  version: string;
  /** Replaced rows count until they are merged away. */
  rows: number;
}

export interface Scope {
  store: Store;
  question: Question;
  /** Null while the store is empty. */
  source: Source | null;
  /** All the source's days, in order, whatever the selection. */
  days: Day[];
  /** Changes whenever the source's rows do. */
  version: string;
  /** Every state of every study, newest first. */
  revisions: { revision: string; study: Study }[];
  /** The chain that each definition stands for, where that was recorded. */
  chains: Map<string, ChainShape>;
  /** The dimensions for which the question's `table` has a `labelColumn`. */
  relabelled: Dimension[];
  /** The conditions that keep results apart. A `table` need not have them all. */
  conditions: Dimension[];
}

/** A text column that stands in for a dimension when grouping. It can hold "Other" where days or numbers cannot. */
export const labelColumn = (name: Dimension): string => `label_${name}`;

export const hashOf = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 32);

/** A partition's id is the source's number and the day, such as 1-20260901. */
export function daysOf(parts: Part[], source: Source | null): Day[] {
  const days = new Map<string, Part[]>();
  for (const part of parts) {
    const [, number, ...date] = /(\d)-(\d{4})(\d\d)(\d\d)$/.exec(part.partition_id) ?? [];
    if (part.rows === 0 || sources[Number(number) - 1] !== source) continue;
    days.set(date.join("-"), [...(days.get(date.join("-")) ?? []), part]);
  }
  return [...days]
    .map(([day, own]) => ({ day, version: hashOf(own), rows: own.reduce((sum, part) => sum + part.rows, 0) }))
    .sort((x, y) => (x.day < y.day ? -1 : 1));
}

export const sourcesIn = (parts: Part[]): Source[] =>
  sources.filter((source) => daysOf(parts, source).length > 0);

export async function scopeOf(store: Store, question: Question): Promise<Scope> {
  const { table } = question;
  const [parts, states, chains, columns] = await Promise.all([
    store.parts(table ?? "impressions"),
    store.query<{ revision: string; settings: string }>(
      "SELECT revision, settings FROM revisions FINAL ORDER BY loaded DESC, revision",
    ),
    storedChains(store),
    table ? store.query<{ name: string }>("DESCRIBE {table:Identifier}", { table }) : [],
  ]);
  const found = question.source ? [question.source] : sourcesIn(parts);
  if (found.length > 1) {
    throw new QuestionError(
      `The store holds ${found.join(" and ")} data. Choose one with --source.`,
      "source",
    );
  }
  const source = found[0] ?? null;
  const days = daysOf(parts, source);
  const revisions = states.map(({ revision, settings }) => ({ revision, study: JSON.parse(settings) }));
  const relabelled = dimensionNames.filter((name) =>
    columns.some((column) => column.name === labelColumn(name)),
  );
  const conditions = conditionNames.filter(
    (name) => !table || relabelled.includes(name) || columns.some((column) => column.name === name),
  );
  const version = hashOf(table ? parts : days);
  return { store, question, source, days, version, revisions, chains, relabelled, conditions };
}

export const selectedDays = ({ days, question: { from, to, day: listed } }: Scope): Day[] =>
  days.filter(
    ({ day }) => day >= (from ?? day) && day <= (to ?? day) && (!listed?.length || listed.includes(day)),
  );

/** A node that holds impressions. After FROM, `table` gives all versions of its rows, and `from` the latest. */
export interface Shard {
  node: Store;
  table: string;
  from: string;
}

export async function shardsOf({ store, question }: Scope): Promise<Shard[]> {
  const table = question.table && identifier(question.table);
  if (table) return [{ node: store, table, from: table }];
  return (await store.storage("impressions")).map((shard) => ({ ...shard, from: `${shard.table} FINAL` }));
}
