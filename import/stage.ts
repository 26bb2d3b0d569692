/** A file's probes, judged and anonymised, as the rows of a table of their own. */
import { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import type { Sheet, SheetBatch } from "../common/sheet/sheet.ts";
import { RowWriter } from "../store/row-writer.ts";
import { type Durations, metricNames } from "../study/record/metrics.ts";
import { type Outcome, outcomeCode, type Timings } from "../study/rows.ts";
import { judgeDurations, untimed } from "../study/timings.ts";
import type { measurementColumns } from "./columns.ts";
import { columnFields, filledFields } from "./viewers.ts";

type Measurements = ReturnType<typeof measurementColumns>;

/** Above any line number. */
export const LINES = 2 ** 32;
const INSERT_BYTES = 4 << 20;
const INSERTS_AHEAD = 16;

/** Beside `label`, the hash of the file's id, each column is 32 bits. Names are codes, and timings are in tenths of a ms. */
const unsigned = ["line", "second", "suite", "cold", "outcome", ...filledFields] as const;
/** In these, -1 is a missing value. */
const signed = ["position", ...metricNames] as const;
const narrow = [...unsigned, ...signed];
const types = [
  ["label", "UInt64"] as const,
  ...unsigned.map((name) => [name, "UInt32"] as const),
  ...signed.map((name) => [name, "Int32"] as const),
];
export const stagedColumns = `(${types.map((column) => column.join(" "))})`;

function judge(outcome: Outcome, given: Durations, tcp: number | null): Timings {
  if (outcome !== "ok" && outcome !== "hidden") return untimed(outcome);
  if (tcp !== null && given.tls !== null) given.connect = tcp + given.tls;
  const timings = judgeDurations(given);
  if (outcome === "ok") return timings;
  return timings.outcome === "ok" ? { ...timings, outcome } : untimed(outcome);
}

const tenths = (ms: number | null) => (ms === null ? -1 : Math.round(ms * 10));

function columnsOf(batch: SheetBatch<Measurements>) {
  const rows = batch.line.length;
  const all = new Uint32Array(rows * narrow.length);
  const out = Object.fromEntries(
    narrow.map((name, place) => [name, all.subarray(place * rows, (place + 1) * rows)]),
  ) as Record<(typeof narrow)[number], Uint32Array>;
  out.line.set(batch.line);
  out.second.set(batch.time);
  out.suite.set(batch.suite);
  for (const name of columnFields) out[name].set(batch[name]);

  const { outcome, cold, position } = out;
  const timings = metricNames.map((name) => ({ name, cells: batch[`${name}_ms`], column: out[name] }));
  const viewer = filledFields.map((name) => out[name]);
  const given = {} as Durations;
  for (let row = 0; row < rows; row++) {
    for (const { name, cells } of timings) given[name] = cells[row] ?? null;
    const probe = judge(batch.outcome[row] as Outcome, given, batch.tcp_ms[row] ?? null);
    for (const { name, column } of timings) column[row] = tenths(probe[name]);
    outcome[row] = outcomeCode(probe.outcome);
    cold[row] = Number(batch.cold[row]);
    position[row] = batch.position[row] ?? -1;
    // A field's own cell comes before what the user agent says.
    for (const { place, code } of batch.user_agent[row] ?? []) (viewer[place] as Uint32Array)[row] ||= code;
  }
  return out;
}

const bytesOf = ({ buffer, byteOffset, byteLength }: Uint32Array) =>
  new Uint8Array(buffer, byteOffset, byteLength);

/** A block of ClickHouse's Native format, whose columns it takes with no parsing. */
function writeBlock(out: RowWriter, batch: SheetBatch<Measurements>): void {
  const columns = columnsOf(batch);
  out.varint(types.length);
  out.varint(batch.line.length);
  for (const [name, type] of types) {
    out.string(name);
    out.string(type);
    if (name === "label") out.raw(Buffer.from(batch.impression.join(""), "latin1"));
    else out.raw(bytesOf(columns[name]));
  }
}

/** Starts to read at once, and keeps ahead of its consumer, so that reading overlaps the store's start and its inserts. */
export function stagedRows(
  sheet: Sheet<Measurements>,
  { signal, onProgress }: { signal?: AbortSignal; onProgress?: (share: number) => void },
): Readable {
  async function* inserts() {
    let out = new RowWriter();
    for await (const { batch, progress } of sheet.batches()) {
      // Reading seldom waits, and the store's answers need their turn.
      await setImmediate();
      signal?.throwIfAborted();
      if ((batch.line.at(-1) ?? 0) >= LINES) throw new Error("The file has over 4 billion lines. Split it.");
      if (batch.line.length > 0) writeBlock(out, batch);
      onProgress?.(progress);
      if (out.length < INSERT_BYTES) continue;
      yield out.bytes;
      out = new RowWriter();
    }
    if (out.length > 0) yield out.bytes;
  }
  // A failure reaches the consumer when it comes.
  const ahead = Readable.from(inserts(), { highWaterMark: INSERTS_AHEAD }).on("error", () => {});
  ahead.read(0);
  return ahead;
}
