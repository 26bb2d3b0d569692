/** Reads a table as people save it, from CSV or Parquet, into typed rows. */
import { open, stat } from "node:fs/promises";
import { printable } from "../text/tables.ts";
import { type CellBatch, type CellSource, columnKey, textOf, UnreadableFile } from "./cells.ts";
import { csvCells } from "./csv-cells.ts";
import { holdsAddress, holdsUserAgent } from "./personal.ts";
import { Ambiguous, type CellReader, type Spelling } from "./spelling.ts";

export interface Column<T> {
  read: CellReader<T>;
  /** A column that the file lacks is read as empty cells. */
  optional?: boolean;
  /** Takes a Parquet value as it is, which is faster than through its text, or else gives undefined. */
  take?: (value: unknown) => T | undefined;
  /** Its cells are slow to read, and often repeat the one above. */
  repeats?: boolean;
  /** It holds lengths of time, so a file that hides their unit is refused. */
  isDuration?: boolean;
  /** Other titles that it goes by. */
  aliases?: string[];
}

export type Columns = Record<string, Column<unknown>>;
export type SheetRow<C extends Columns> = { [Name in keyof C]: ReturnType<C[Name]["read"]> } & {
  line: number;
};

/** Some rows, column by column. */
export type SheetBatch<C extends Columns> = { [Name in keyof SheetRow<C>]: SheetRow<C>[Name][] };

export interface Sheet<C extends Columns> {
  /** What messages call a row. */
  unit: CellSource["unit"];
  /** Progress runs from 0 to 1. */
  batches(): AsyncIterable<{ batch: SheetBatch<C>; progress: number }>;
}

export interface SheetOptions {
  /** Settles what the file leaves open. */
  spelling?: Spelling;
  /** What to tell the user when nothing does. */
  cures?: Record<keyof Spelling, string>;
  /** Sets of optional columns, of which the header and every row must have one whole. */
  either?: string[][];
}

const MAX_QUOTED = 40;
const usualCures = { decimal: "Write it with no mark between thousands.", dates: "Write it as YYYY-MM-DD." };

/** Every error is an `UnreadableFile` that names the file and, where there is one, the line. */
export async function openSheet<C extends Columns>(
  file: string,
  columns: C,
  options: SheetOptions = {},
): Promise<Sheet<C>> {
  function fail(error: NodeJS.ErrnoException): never {
    const cause = error.code === "ENOENT" ? "there is no such file." : error.message;
    throw new UnreadableFile(`${file}: ${printable(cause)}`);
  }
  const source = await openCells(file, columns).catch(fail);
  const fields = await (async () => findFields(source.header, columns))().catch(fail);
  const least = await (async () => leastCells(fields, options.either))().catch(fail);
  return {
    unit: source.unit,
    async *batches() {
      try {
        yield* typedBatches(source, fields, least, options) as ReturnType<Sheet<C>["batches"]>;
      } catch (error) {
        fail(error as Error);
      }
    },
  };
}

/** Every row of a small file. */
export async function readSheet<C extends Columns>(file: string, columns: C, options?: SheetOptions) {
  const all: SheetRow<C>[] = [];
  for await (const { batch } of (await openSheet(file, columns, options)).batches()) {
    const values = Object.entries<unknown[]>(batch);
    for (const row of batch.line.keys()) {
      all.push(Object.fromEntries(values.map(([name, column]) => [name, column[row]])) as SheetRow<C>);
    }
  }
  return all;
}

const keysOf = (name: string, { aliases = [] }: Column<unknown>) => [name, ...aliases].map(columnKey);

async function openCells(file: string, columns: Columns): Promise<CellSource> {
  const entry = await stat(file);
  if (entry.isDirectory()) return (await import("./parquet-folder.ts")).parquetFolderCells(file);
  if (!entry.isFile()) throw new Error("this is a pipe or a device. Name a file.");
  const handle = await open(file);
  const { buffer } = await handle.read(Buffer.alloc(4)).finally(() => handle.close());
  const magic = buffer.toString("latin1");
  if (magic === "PAR1") return (await import("./parquet-cells.ts")).parquetCells(file);
  if (magic === "PK\x03\x04")
    throw new Error("this is a workbook or a ZIP archive. Unpack it, or save the table as CSV.");
  return csvCells(file, new Set(Object.entries(columns).flatMap(([name, column]) => keysOf(name, column))));
}

interface Field extends Column<unknown> {
  name: string;
  /** Its place in the file, or -1. */
  index: number;
}

function findFields(header: string[], columns: Columns): Field[] {
  const titles = header.map(columnKey);
  return Object.entries(columns).map(([name, column]) => {
    const key = keysOf(name, column).find((candidate) => titles.includes(candidate));
    const index = key ? titles.indexOf(key) : -1;
    if (key && titles.lastIndexOf(key) !== index)
      throw new Error(`two columns are named ${name}. Remove one.`);
    return { ...column, name, index };
  });
}

/**
 * The fewest cells that a row may have: some writers leave off the empty ones at its end, but none leaves off a needed
 * one. Throws, with all that is lacking, unless the header has every needed column.
 */
function leastCells(fields: Field[], either: string[][] = [[]]): number {
  const choices = either.map((names) =>
    fields.filter(({ name, optional }) => !optional || names.includes(name)),
  );
  const reaches = choices
    .filter((needed) => needed.every(({ index }) => index >= 0))
    .map((needed) => Math.max(...needed.map(({ index }) => index)) + 1);
  if (reaches.length > 0) return Math.min(...reaches);
  const [lacking = []] = choices
    .map((needed) => needed.filter(({ index }) => index < 0).map(({ name }) => name))
    .sort((x, y) => x.length - y.length);
  const always = fields.filter(({ optional }) => !optional).map(({ name }) => name);
  const sets = either.map((names) => names.join(" and ")).join(", or ");
  throw new Error(
    `no column is named ${lacking.join(" or ")}. The header must name: ${always.join(", ")}${sets && `, and either ${sets}`}.`,
  );
}

/** Messages end up in logs, so a cell that may be or be part of a user agent or an address is not shown. */
const quoted = (text: string) =>
  !text || text.length > MAX_QUOTED || /[();]/.test(text) || holdsUserAgent(text) || holdsAddress(text)
    ? ""
    : ` "${text}"`;

async function* typedBatches(
  source: CellSource,
  fields: Field[],
  least: number,
  { cures = usualCures, ...options }: SheetOptions,
) {
  const spelling: Spelling = { ...(source.unit === "row" && { decimal: "point" }), ...options.spelling };
  const present = fields.filter(({ index }) => index >= 0);
  const wanted = present.map(({ index }) => index);
  const durations = present.filter(({ isDuration }) => isDuration).map(({ index }) => index);
  const absent = fields
    .filter(({ index }) => index < 0)
    .map(({ name, read }) => ({ name, values: [read("", spelling)] }));

  /** Reads ahead until some cell settles the doubt. */
  async function settle({ about, message }: Ambiguous): Promise<void> {
    for await (const { columns } of source.batches(wanted, least, durations)) {
      for (const [place, { read }] of present.entries()) {
        for (const cell of columns[place] as unknown[]) {
          try {
            read(textOf(cell).trim(), spelling);
          } catch {
            // The first reading reports it, in its turn.
          }
        }
      }
      if (spelling[about]) return;
    }
    if (about === "dates" || source.pointMayGroup || /"[^"]*,/.test(message)) {
      throw new Error(`${message} ${cures[about]}`);
    }
    spelling.decimal = "point";
  }

  /** Throws for the bad cell that is nearest the top. */
  function typed({ lines, columns }: CellBatch) {
    const batch: Record<string, unknown[]> = { line: lines };
    let fault: Error | undefined;
    let end = lines.length;
    for (const [place, field] of present.entries()) {
      const cells = columns[place] as unknown[];
      const values: unknown[] = [];
      batch[field.name] = values;
      try {
        readCells(field, cells, end, spelling, values);
      } catch (error) {
        end = values.length;
        fault = error as Error;
        fault.message = `${source.unit} ${lines[end]}: ${field.name}${quoted(textOf(cells[end]))} ${fault.message}`;
      }
    }
    if (fault) throw fault;
    for (const { name, values } of absent) {
      while (values.length < end) values.push(values[0]);
      batch[name] = values.slice(0, end);
    }
    return batch;
  }

  for await (const cells of source.batches(wanted, least, durations)) {
    let batch: object | undefined;
    while (!batch) {
      try {
        batch = typed(cells);
      } catch (error) {
        if (!(error instanceof Ambiguous)) throw error;
        await settle(error);
      }
    }
    yield { batch, progress: cells.progress };
  }
}

function readCells(
  { read, take, repeats }: Field,
  cells: unknown[],
  end: number,
  spelling: Spelling,
  values: unknown[],
) {
  for (let row = 0; row < end; row++) {
    const cell = cells[row];
    if (repeats && row > 0 && cell === cells[row - 1]) values.push(values[row - 1]);
    else if (typeof cell === "string") values.push(read(cell.trim(), spelling));
    else values.push(take?.(cell) ?? read(textOf(cell).trim(), spelling));
  }
}
