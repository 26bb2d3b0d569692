import type { Readable } from "node:stream";
import { identifier } from "./parameters.ts";
import type { QueryOptions, Store } from "./store.ts";

/** Writes ClickHouse's RowBinary format, which it reads several times faster than JSON. */
export class RowWriter {
  #buffer = Buffer.allocUnsafe(1 << 16);
  #view = new DataView(this.#buffer.buffer, this.#buffer.byteOffset);
  length = 0;

  /** What has been written. Later writes may change it. */
  get bytes(): Buffer {
    return this.#buffer.subarray(0, this.length);
  }

  uint8(value: number): void {
    const at = this.reserve(1);
    this.#buffer[at] = value;
  }

  uint16(value: number): void {
    const at = this.reserve(2);
    this.#view.setUint16(at, value, true);
  }

  /** Signed values fit too, as their two's complement. */
  uint32(value: number, at = this.reserve(4)): void {
    this.#view.setUint32(at, value, true);
  }

  uint64(value: bigint): void {
    const at = this.reserve(8);
    this.#view.setBigUint64(at, value, true);
  }

  bool(value: boolean): void {
    this.uint8(value ? 1 : 0);
  }

  /** Decimal32(1). */
  tenths(value: number): void {
    this.uint32(Math.round(value * 10));
  }

  /** The length of a string or an array. */
  varint(value: number): void {
    let rest = value;
    for (; rest > 0x7f; rest >>>= 7) this.uint8(rest | 0x80);
    this.uint8(rest);
  }

  /** Starts an Array, and gives back the items that must follow. */
  array<Item>(items: readonly Item[]): readonly Item[] {
    this.varint(items.length);
    return items;
  }

  string(text = ""): void {
    // Nearly all text is a short ASCII word, which a loop copies faster than a call into the runtime.
    const start = this.reserve(text.length + 1);
    const buffer = this.#buffer;
    let bits = text.length;
    buffer[start] = bits;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      buffer[start + 1 + index] = code;
      bits |= code;
    }
    if (bits <= 0x7f) return;
    const encoded = Buffer.from(text);
    this.length = start;
    this.varint(encoded.length);
    this.raw(encoded);
  }

  /** Starts a Nullable, and says whether its value must follow. */
  present<T>(value: T | null | undefined): value is T {
    const missing = value === null || value === undefined;
    this.bool(missing);
    return !missing;
  }

  raw(bytes: Uint8Array): void {
    const at = this.reserve(bytes.length);
    this.#buffer.set(bytes, at);
  }

  /** Skips `size` bytes, and gives their offset. */
  reserve(size: number): number {
    const at = this.length;
    this.length += size;
    if (this.length > this.#buffer.length) {
      const grown = Buffer.allocUnsafe(this.length * 2);
      this.#buffer.copy(grown, 0, 0, at);
      this.#buffer = grown;
      this.#view = new DataView(grown.buffer, grown.byteOffset);
    }
    return at;
  }
}

/** How the rows of a table are written. */
export interface Table<Row> {
  name: string;
  columns: string[];
  write(out: RowWriter, row: Row): void;
}

type ColumnWriter<Row> = (out: RowWriter, row: Row) => unknown;

/** Every table starts with a study and a time, so that retention can judge a row that is not stored yet. */
export function defineTable<Row extends { study: string; hour: number }>(
  name: string,
  columns: Record<string, ColumnWriter<Row>>,
  timeColumn = "hour",
): Table<Row> {
  const writers = Object.values(columns);
  return {
    name,
    columns: ["study", timeColumn, ...Object.keys(columns)],
    write(out, row) {
      out.string(row.study);
      out.uint32(row.hour);
      for (const write of writers) write(out, row);
    },
  };
}

type Column = { name: string; type: string };
const descriptions = new WeakMap<Store, Record<string, Column[]>>();

/** Asked once, so that later inserts never wait behind queries. */
async function describe(store: Store, table: string, options?: QueryOptions): Promise<Column[]> {
  const known = descriptions.get(store) ?? {};
  descriptions.set(store, known);
  known[table] ??= await store.query<Column>(`DESCRIBE ${table}`, {}, options);
  return known[table];
}

/** Inserts rows that `table` wrote. */
export async function insertRows(
  store: Store,
  table: Table<never>,
  rows: Buffer | Readable,
  options?: QueryOptions,
): Promise<void> {
  const { name, columns } = table;
  const described = await describe(store, name, options);
  // The bytes are the same, but ClickHouse reads plain strings and converts them four times faster.
  const plain = new Map(
    described.map((column) => [column.name, column.type.replace(/LowCardinality\((.*?)\)/, "$1")]),
  );
  const structure = columns.map((column) => `${identifier(column)} ${plain.get(column)}`).join();
  await store.insertBytes(name, "RowBinary", rows, { ...options, columns, structure });
}

/** A study's name is short enough for its length to take one byte. */
export function studyAndHour(row: Buffer): { study: string; hour: number } {
  const end = 1 + row.readUInt8(0);
  return { study: row.toString("utf8", 1, end), hour: row.readUInt32LE(end) };
}

/** The number of a word in an Enum8 that counts from 1. */
export function enumOf<Word>(words: readonly Word[], word: Word): number {
  const index = words.indexOf(word);
  if (index < 0) throw new Error(`"${word}" is not one of: ${words.join(", ")}.`);
  return index + 1;
}
