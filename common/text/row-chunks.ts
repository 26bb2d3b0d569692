/** Any number of rows as a file, in chunks, so that the whole is never in memory. */
import { csvLines } from "./csv.ts";
import { type Column, cellOf, fieldsOf, type Rows } from "./tables.ts";

const fileFormats = ["json", "csv", "parquet"] as const;
export type FileFormat = (typeof fileFormats)[number];
export const isFileFormat = (format: string): format is FileFormat =>
  fileFormats.some((each) => each === format);

export async function* rowChunks(rows: Rows, format: FileFormat): AsyncGenerator<string | Uint8Array> {
  if (format === "parquet") return yield* (await import("./parquet.ts")).parquetChunks(rows);
  const names = rows.columns.map(({ name }) => name);
  if (format === "csv") {
    if (names.length > 0) yield csvLines([names]);
    for await (const batch of rows.batches) yield csvLines(batch);
    return;
  }
  let comma = "";
  yield "[";
  for await (const batch of rows.batches) {
    if (batch.length === 0) continue;
    const named = batch.map((row) => Object.fromEntries(names.map((name, place) => [name, row[place]])));
    yield comma + named.map((row) => `\n${JSON.stringify(row)}`).join();
    comma = ",";
  }
  yield "\n]\n";
}

const BATCH = 5000;

export function* inBatches<Item>(items: readonly Item[], cellsOf: (item: Item) => unknown[]) {
  for (let at = 0; at < items.length; at += BATCH) yield items.slice(at, at + BATCH).map(cellsOf);
}

/** Objects as rows. Each also gets the fields of `shared` that it lacks. A column with no value holds numbers. */
export function rowsOf(objects: readonly object[], shared: object = {}): Rows {
  const names = fieldsOf([...objects, shared]);
  const cell = (row: object, name: string) => cellOf(name in row ? row : shared, name);
  const columns = names.map((name): Column => {
    const type = typeof cell(objects.find((row) => cell(row, name) !== null) ?? shared, name);
    return { name, kind: type === "string" ? "text" : type === "boolean" ? "flag" : "number" };
  });
  return { columns, batches: inBatches(objects, (row) => names.map((name) => cell(row, name))) };
}
