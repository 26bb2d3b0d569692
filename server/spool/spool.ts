import { randomBytes } from "node:crypto";
import { constants, mkdirSync, rmSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { claimFolder } from "../../store/folder-claim.ts";
import { type Layout, lineOf, type Table } from "../../store/tables/table.ts";
import { draftPath, setAsideFolder, syncFolder } from "./files.ts";
import { readSegment, upgradeSegments } from "./reader.ts";
import { countRows, formatFrames, listSegments, SUFFIX } from "./segment.ts";

/** A segment is one insert, and is read into memory whole. */
const SEGMENT_BYTES = 16_000_000;
const WAITING_BYTES = 16_000_000;
const { O_WRONLY, O_CREAT, O_EXCL, O_APPEND, O_DSYNC } = constants;

export interface Segment {
  path: string;
  bytes: number;
  records: number;
}

/** The log of rows that are acknowledged and not yet in ClickHouse. Rows that arrive together share one sync. */
export class Spool {
  readonly folder: string;
  /** Segments that take no more rows, oldest first. */
  readonly sealed: Segment[] = [];
  readonly counts = { recovered: 0, written: 0 };
  /** Why the last write failed, if it did. */
  fault: Error | undefined;
  readonly #release: () => void;
  #active: (Segment & { file: FileHandle }) | undefined;
  /** The rows of the next commit. */
  #waiting = { lines: new Map<Layout, string[]>(), rows: 0, bytes: 0 };
  #nextCommit: Promise<void> | undefined;
  readonly #inTurn = pLimit(1);

  /** Gives nothing while another process has the spool. */
  static async claim(folder: string): Promise<Spool | undefined> {
    mkdirSync(setAsideFolder(folder), { recursive: true, mode: 0o700 });
    const release = await claimFolder(folder);
    try {
      return release && (await new Spool(folder, release).#recover());
    } catch (error) {
      release?.();
      throw error;
    }
  }

  private constructor(folder: string, release: () => void) {
    this.folder = folder;
    this.#release = release;
  }

  async #recover(): Promise<this> {
    await syncFolder(dirname(this.folder));
    for (const place of [this.folder, setAsideFolder(this.folder)]) {
      rmSync(draftPath(place), { force: true });
      await upgradeSegments(place);
    }
    for (const path of listSegments(this.folder).map((name) => join(this.folder, name))) {
      const { batches, damaged, size } = await readSegment(path);
      // Damage hides how many rows it held, but must still show in the metrics, as rows that are set aside.
      const lost = damaged.length > 0 ? Math.max(1, damaged.toString("latin1").split("]\n").length - 1) : 0;
      this.sealed.push({ path, bytes: size, records: countRows(batches) + lost });
    }
    this.counts.recovered = this.records;
    return this;
  }

  /** On disk, and waiting in memory for a disk that has stalled. */
  get bytes(): number {
    const unsealed = (this.#active?.bytes ?? 0) + this.#waiting.bytes;
    return this.sealed.reduce((sum, segment) => sum + segment.bytes, unsealed);
  }

  /** Rows that wait for a stalled disk hold their requests in memory, so they have a limit of their own. */
  isOver(limitBytes: number): boolean {
    return this.bytes > limitBytes || this.#waiting.bytes > WAITING_BYTES;
  }

  get records(): number {
    return this.sealed.reduce((sum, segment) => sum + segment.records, this.#active?.records ?? 0);
  }

  /** Resolves when the row is safe on disk. */
  append<Row>(table: Table<Row>, row: Row): Promise<void> {
    const [line, waiting] = [lineOf(table, row), this.#waiting];
    if (!waiting.lines.get(table)?.push(line)) waiting.lines.set(table, [line]);
    waiting.rows++;
    waiting.bytes += line.length;
    this.#nextCommit ??= this.#inTurn(() => this.#commit());
    return this.#nextCommit;
  }

  /** Resolves when every row appended so far is in a sealed segment, or has failed. */
  seal(isDue = (_path: string) => true): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#active && isDue(this.#active.path)) await this.#seal();
    });
  }

  async close(): Promise<void> {
    await this.seal().finally(this.#release);
  }

  async #commit(): Promise<void> {
    this.#nextCommit = undefined;
    const { lines, rows } = this.#waiting;
    this.#waiting = { lines: new Map(), rows: 0, bytes: 0 };
    const frames = formatFrames(
      [...lines].map(([layout, own]) => ({ layout, lines: Buffer.from(own.join("")) })),
    );
    try {
      if (this.#active && this.#active.bytes >= SEGMENT_BYTES) await this.#seal();
      const active = this.#active ?? (await this.#startSegment());
      await active.file.writeFile(frames);
      // On macOS, O_DSYNC stops at the drive's cache.
      if (process.platform === "darwin") await active.file.datasync();
      active.bytes += frames.length;
      active.records += rows;
      this.counts.written += rows;
      this.fault = undefined;
    } catch (error) {
      this.fault = error as Error;
      // If even this fails, readers skip the torn frame and find those after it.
      await this.#active?.file.truncate(this.#active.bytes).catch(() => {});
      throw error;
    }
  }

  async #startSegment() {
    const path = join(this.folder, `${Date.now()}-${randomBytes(4).toString("hex")}${SUFFIX}`);
    const file = await open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_DSYNC, 0o600);
    const active = { path, file, bytes: 0, records: 0 };
    this.#active = active;
    await syncFolder(this.folder).catch(async (error) => {
      await this.#seal();
      throw error;
    });
    return active;
  }

  async #seal(): Promise<void> {
    if (!this.#active) return;
    const { file, ...segment } = this.#active;
    this.#active = undefined;
    this.sealed.push(segment);
    await file.close();
  }
}
