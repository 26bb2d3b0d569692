/**
 * A segment is a text file of frames, each with the rows of one table from one commit:
 *
 *     #frame LENGTH CRC32
 *     {"table":"tallies","columns":["source","study",...]}
 *     ["field","default",...]
 *
 * A frame names its columns, so any later release can store it, whatever columns have been added since.
 */
import { readdirSync } from "node:fs";
import { crc32 } from "node:zlib";
import type { Layout } from "../../store/tables/table.ts";

/** Names the form of a frame. */
const FORMAT = 2;
export const SUFFIX = `.v${FORMAT}`;

const MARK = "#frame ";
const HEAD = /^#frame (\d{1,10}) (\d{1,10})\n/;
const LONGEST_HEAD = 32;
const NEWLINE = 10;

/** Rows of one layout. */
export interface Batch {
  layout: Layout;
  /** Each ends in a line break. */
  lines: Buffer;
}

export interface Contents {
  batches: Batch[];
  /** The bytes that belong to no whole frame: a torn tail, or a disk's damage. */
  damaged: Buffer;
}

/** A batch for each row. */
export function splitBatch({ layout, lines }: Batch): Batch[] {
  const rows: Batch[] = [];
  for (let start = 0, end = 0; start < lines.length; start = end) {
    end = lines.indexOf(NEWLINE, start) + 1 || lines.length;
    rows.push({ layout, lines: lines.subarray(start, end) });
  }
  return rows;
}

export function countRows(batches: readonly Batch[]): number {
  let count = 0;
  for (const { lines } of batches)
    for (let at = lines.indexOf(NEWLINE); at >= 0; at = lines.indexOf(NEWLINE, at + 1)) count++;
  return count;
}

export const formatFrames = (batches: readonly Batch[]): Buffer =>
  Buffer.concat(
    batches.flatMap(({ layout: { table, columns }, lines }) => {
      const names = Buffer.from(`${JSON.stringify({ table, columns })}\n`);
      return [
        Buffer.from(`${MARK}${names.length + lines.length} ${crc32(lines, crc32(names))}\n`),
        names,
        lines,
      ];
    }),
  );

export function parseSegment(bytes: Buffer): Contents {
  const layouts = new Map<string, Layout>();
  return findFrames(bytes, MARK, (rest) => {
    const [head, length, sum] = HEAD.exec(rest.toString("latin1", 0, LONGEST_HEAD)) ?? [];
    const body = head && rest.subarray(head.length, head.length + Number(length));
    if (!head || !body || body.length !== Number(length) || crc32(body) !== Number(sum)) return;
    const linesAt = body.indexOf(NEWLINE) + 1;
    const names = body.toString("utf8", 0, linesAt);
    const layout = layouts.get(names) ?? JSON.parse(names);
    layouts.set(names, layout);
    return { size: head.length + body.length, batch: { layout, lines: body.subarray(linesAt) } };
  });
}

/** Reads frame after frame, and after one that is not whole, goes on from the next `mark`. */
export function findFrames(
  bytes: Buffer,
  mark: string | Buffer,
  readFrame: (rest: Buffer) => { size: number; batch: Batch } | undefined,
): Contents {
  const batches: Batch[] = [];
  const damaged: Buffer[] = [];
  for (let at = 0; at < bytes.length; ) {
    const frame = readFrame(bytes.subarray(at));
    const next = frame ? at + frame.size : bytes.indexOf(mark, at + 1);
    const end = next < 0 ? bytes.length : next;
    if (frame) batches.push(frame.batch);
    else damaged.push(bytes.subarray(at, end));
    at = end;
  }
  return { batches, damaged: Buffer.concat(damaged) };
}

const formatOf = (name: string) => Number(/\.v(\d+)$/.exec(name)?.[1]);

/** The segments in a folder, oldest first. */
export function listSegments(folder: string): string[] {
  const names = readdirSync(folder).filter(formatOf);
  const newer = names.find((name) => formatOf(name) > FORMAT);
  if (!newer) return names.sort();
  throw new Error(
    `${folder} holds ${newer}, from a newer release of Firstflight. Nothing was changed. Upgrade Firstflight to use it.`,
  );
}
