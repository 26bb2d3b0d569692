/**
 * Roll-ups: a measure's histograms for each day, and for all days but the latest. A roll-up is one row,
 * so a crash or a second writer cannot leave half of one, or double it. It carries the version that its
 * days had before they were read, and is believed only while they still have it.
 */
import pLimit from "p-limit";
import { QueryError } from "../../store/connection.ts";
import { RowWriter } from "../../store/row-binary.ts";
import { gather } from "../gather.ts";
import { type Day, daysOf, hashOf, type Scope } from "../scope.ts";
import type { Dimension, Selection } from "../selection.ts";
import { conditionsOf } from "./conditions.ts";
import type { Measure } from "./measures.ts";
import { ByteReader } from "./native.ts";
import { LAYOUT, pack, unpack } from "./packed-cells.ts";
import { type Cell, type Key, mergedCells, scan } from "./scan.ts";

/** Filters and groupings on these need no other rows than a roll-up's. */
export const rolledDimensions: readonly Dimension[] = ["study", "method", "browser", "os"];
/** A scan of fewer rows is as quick as reading a roll-up. */
export const MIN_ROLLED_ROWS = 20_000;
const BATCH = { rows: 750_000, days: 32 };

interface Span {
  name: string;
  days: Day[];
}

const spanOf = (day: Day): Span => ({ name: day.day, days: [day] });
const versionOf = ({ days }: Span) => hashOf(days.map(({ version }) => version));
const withoutDay = ({ key: { day: _day, ...key } }: Cell): Key => key;
const summed = (cells: Cell[]): Cell[] =>
  gather(cells, withoutDay).map(({ key, items }) => ({ key, histogram: mergedCells(items) }));

function batchesOf(days: Day[]): Day[][] {
  const batches: Day[][] = [];
  for (const day of days) {
    const last = batches.at(-1);
    const rows = last?.reduce((sum, { rows }) => sum + rows, day.rows) ?? 0;
    if (last && last.length < BATCH.days && rows <= BATCH.rows) last.push(day);
    else batches.push([day]);
  }
  return batches;
}

export class Rollups {
  readonly #scope: Scope;
  readonly #measure: Measure;
  readonly #selection: Selection;
  readonly #name: string;

  /** `selection` names the source and what to include, and has no filter. */
  constructor(scope: Scope, selection: Selection, measure: Measure) {
    this.#scope = scope;
    this.#measure = measure;
    this.#selection = selection;
    this.#name = hashOf([LAYOUT, rolledDimensions, conditionsOf(selection), measure]);
  }

  /** The wanted cells of some days, each with its `day`. */
  async byDay(days: Day[], wanted: (key: Key) => boolean): Promise<Cell[]> {
    const packed = await this.#days(days, await this.#read(days.map(spanOf)));
    return packed.flatMap(([day, bytes]) =>
      unpack(bytes, wanted).map(({ key, histogram }) => ({ key: { ...key, day }, histogram })),
    );
  }

  /** The wanted cells of all days. The latest day is kept apart, as a running campaign keeps changing it. */
  async overall(wanted: (key: Key) => boolean): Promise<Cell[]> {
    const { days } = this.#scope;
    const [earlier, latest] = [{ name: "earlier", days: days.slice(0, -1) }, days.slice(-1)];
    const stored = await this.#read([earlier, ...latest.map(spanOf)]);
    const packed = [stored.get(earlier.name) ?? (await this.#sum(earlier))];
    for (const [, bytes] of await this.#days(latest, stored)) packed.push(bytes);
    return packed.flatMap((bytes) => unpack(bytes, wanted));
  }

  async #sum(span: Span): Promise<Buffer> {
    let cells: Cell[] = [];
    for (let start = 0; start < span.days.length; start += BATCH.days) {
      const more = await this.byDay(span.days.slice(start, start + BATCH.days), () => true);
      cells = summed([...cells, ...more]);
    }
    const [bytes] = await this.#write([{ span, cells }]);
    return bytes as Buffer;
  }

  /** Each day's bytes: those stored, or else made from its rows. */
  async #days(days: Day[], stored: Map<string, Buffer>): Promise<[day: string, bytes: Buffer][]> {
    const build = async (batch: Day[]) => {
      const selection = { ...this.#selection, day: batch.map(({ day }) => day) };
      const cells = await scan(this.#scope, selection, this.#measure, [...rolledDimensions, "day"]);
      const made = batch.map((day) => ({
        span: spanOf(day),
        cells: summed(cells.filter(({ key }) => key.day === day.day)),
      }));
      const packed = await this.#write(made);
      for (const [index, { day }] of batch.entries()) stored.set(day, packed[index] as Buffer);
    };
    // One batch is packed while the next is scanned.
    const limit = pLimit(2);
    await Promise.all(
      batchesOf(days.filter(({ day }) => !stored.has(day))).map((batch) => limit(build, batch)),
    );
    return days.map(({ day }) => [day, stored.get(day) as Buffer]);
  }

  async #read(spans: Span[]): Promise<Map<string, Buffer>> {
    const found = new Map<string, Buffer>();
    if (spans.length === 0) return found;
    const reader = new ByteReader(
      await this.#scope.store.bytes(
        `SELECT span, cells FROM rollups
         PREWHERE measure = {measure:String} AND span IN {spans:Array(String)} AND version IN {versions:Array(String)}`,
        "RowBinary",
        { measure: this.#name, spans: spans.map(({ name }) => name), versions: spans.map(versionOf) },
      ),
    );
    while (!reader.done) found.set(reader.take().toString(), reader.take());
    return found;
  }

  async #write(made: { span: Span; cells: Cell[] }[]): Promise<Buffer[]> {
    const { store, source } = this.#scope;
    const current = new Set(daysOf(await store.parts("impressions"), source).map(({ version }) => version));
    const out = new RowWriter();
    const packed = made.map(({ span, cells }) => {
      const bytes = pack(cells);
      // A day that changed while it was read would never match again, and may hold rows since deleted.
      if (!span.days[0] || !span.days.every(({ version }) => current.has(version))) return bytes;
      for (const text of [this.#name, span.name, versionOf(span)]) out.string(text);
      const studies = new Set(cells.map(({ key }) => key.study));
      out.varint(studies.size);
      for (const study of studies) out.string(study);
      out.uint32(Date.parse(span.days[0].day) / 1000);
      out.varint(bytes.length);
      out.raw(bytes);
      return bytes;
    });
    if (out.length === 0) return packed;
    const columns = ["measure", "span", "version", "studies", "hour", "cells"];
    await store.insertBytes("rollups", "RowBinary", out.bytes, { columns }).catch((error) => {
      // A reader who may not write, or whose disk is full, still gets the answer.
      if (!(error instanceof QueryError)) throw error;
    });
    return packed;
  }
}
