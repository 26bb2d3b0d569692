/** The store's record of drafts and releases. */

import type { Store } from "../store/store.ts";
import type { Approval } from "./approval.ts";
import { requestInWords } from "./caption.ts";
import type { Contents } from "./contents.ts";
import { BLOCKS_PER_RELEASE, type Block, History } from "./history.ts";
import { warningsOf } from "./warnings.ts";

/** Each draft keeps a mark for every impression in it, so only this many wait for approval. */
const WAITING_DRAFTS = 20;

export interface DraftRecord {
  contents: Contents;
  /** Of each file, by path. */
  checksums: Record<string, string>;
  /** In the order of the numbers that the marks give them. */
  blocks: Omit<Block, "id">[];
  /** How many releases there were when it was drafted. */
  after: number;
  /** For the author and the reviewer alone: the package must not show that a few impressions were withheld. */
  warnings: string[];
}

export interface Entry {
  draft: number;
  content_hash: string;
  drafted: string;
  record: DraftRecord;
  /** 0 for a draft. */
  release: number;
  approval: Approval | null;
}

/** What the first version did not record. */
const UNRECORDED = {
  ...{
    chains: [],
    rules: [null],
    software: [null],
    conditions: {},
    geography: [],
    reproduced: [],
    curves: [],
  },
  ...{ tolerance: null, intervals: "fixed", weights: null, link: null },
  rowColumns: "impression time browser os device country suite cold outcome tcp_ms tls_ms connect_ms".split(
    " ",
  ),
} satisfies Partial<Contents>;

function recordOf(text: string): DraftRecord {
  const record = { warnings: [], ...JSON.parse(text) };
  // That was its name for `suppression`.
  const { toll, ...contents } = record.contents;
  return toll ? { ...record, contents: { ...contents, suppression: toll, ...UNRECORDED } } : record;
}

async function entries(store: Store, rest: string, params = {}): Promise<Entry[]> {
  const rows = await store.query<Entry & { record: string; approval: string }>(
    `SELECT * FROM exports FINAL ${rest}`,
    params,
  );
  return rows.map((row) => ({ ...row, record: recordOf(row.record), approval: JSON.parse(row.approval) }));
}

export const releases = (store: Store) => entries(store, "WHERE release > 0 ORDER BY release");

export const listReleases = async (store: Store) =>
  (await releases(store)).map(({ release, approval, record: { contents } }) => ({
    release,
    approved: approval?.approved,
    reviewer: approval?.reviewer,
    source: contents.selection.source,
    ...contents.period,
    by: contents.by.join(),
    rows: contents.rowStep !== null,
    seal: approval?.seal,
  }));

/** An approved one, if there is one. */
export async function entryWithHash(store: Store, hash: string): Promise<Entry | undefined> {
  const rest = "WHERE content_hash = {hash:String} ORDER BY release DESC, draft DESC LIMIT 1";
  return (await entries(store, rest, { hash }))[0];
}

export const save = (store: Store, entry: Entry) =>
  store.insert("exports", [
    { ...entry, record: JSON.stringify(entry.record), approval: JSON.stringify(entry.approval) },
  ]);

export const historyOf = (approved: readonly Entry[]) =>
  new History(
    approved.flatMap(({ release, record }) =>
      record.blocks.map((block, place) => ({ ...block, id: release * BLOCKS_PER_RELEASE + place })),
    ),
  );

/** Drops the oldest drafts and whatever failed ones left, and gives the number for a new one. */
export async function nextDraft(store: Store): Promise<number> {
  const all = await store.query<{ draft: number; release: number }>(
    "SELECT draft, release FROM exports FINAL ORDER BY draft DESC",
  );
  const stale = all.filter(({ release }) => release === 0).slice(WAITING_DRAFTS - 1);
  if (stale.length > 0) {
    const params = { stale: stale.map(({ draft }) => draft) };
    const sql = "ALTER TABLE exports DELETE WHERE draft IN {stale:Array(UInt32)}";
    await store.command(sql, params, { settings: { mutations_sync: 1 } });
  }
  const kept = new Set(all.filter((row) => !stale.includes(row)).map(({ draft }) => String(draft)));
  for (const draft of new Set((await store.parts("export_marks")).map((part) => part.partition_id))) {
    if (!kept.has(draft))
      await store.command("ALTER TABLE export_marks DROP PARTITION ID {draft:String}", { draft });
  }
  return (all[0]?.draft ?? 0) + 1;
}

/** Which of the `others` share an impression with a draft. */
export async function overlapping(store: Store, draft: number, others: readonly Entry[]): Promise<Entry[]> {
  if (others.length === 0) return [];
  const rows = await store.query<{ draft: number }>(
    `SELECT DISTINCT draft FROM export_marks WHERE draft IN {others:Array(UInt32)}
     AND mark IN (SELECT mark FROM export_marks WHERE draft = {draft:UInt32})`,
    { draft, others: others.map((entry) => entry.draft) },
  );
  return others.filter((entry) => rows.some((row) => row.draft === entry.draft));
}

/** The imported data sets that a draft and any of the `others` both draw on. */
export async function sharedDatasets(
  store: Store,
  draft: number,
  others: readonly number[],
): Promise<string[]> {
  const rows = await store.query<{ study: string }>(
    `SELECT study FROM export_marks WHERE source = 'imported' GROUP BY study
     HAVING max(draft = {draft:UInt32}) AND max(draft IN {others:Array(UInt32)})`,
    { draft, others },
  );
  return rows.map(({ study }) => study);
}

export async function entryOf(store: Store, draft: number): Promise<Entry | undefined> {
  return (await entries(store, "WHERE draft = {draft:UInt32}", { draft }))[0];
}

export type Listed = Pick<Entry, "draft" | "drafted" | "release"> & {
  reviewer: string;
  /** In words. */
  selection: string;
  warnings: number;
};

/** A record is large and never changes, so an open page that refreshes its list reads each only once. */
const summaries = new Map<string, Pick<Listed, "selection" | "warnings">>();

/** Every draft and release, newest first. */
export async function listEntries(store: Store): Promise<Listed[]> {
  const rows = await store.query<Omit<Entry, "record" | "approval"> & { reviewer: string }>(
    `SELECT draft, content_hash, drafted, release, JSONExtractString(approval, 'reviewer') AS reviewer
     FROM exports FINAL ORDER BY draft DESC`,
  );
  const keyOf = ({ draft, drafted, content_hash }: (typeof rows)[number] | Entry) =>
    `${draft} ${drafted} ${content_hash}`;
  const unread = rows.filter((row) => !summaries.get(keyOf(row))).map(({ draft }) => draft);
  const read =
    unread.length > 0 ? await entries(store, "WHERE draft IN {unread:Array(UInt32)}", { unread }) : [];
  for (const entry of read) {
    const { record } = entry;
    summaries.set(keyOf(entry), {
      selection: requestInWords(record.contents),
      warnings: warningsOf(record).length,
    });
  }
  return rows.flatMap((row) => {
    const { draft, drafted, release, reviewer } = row;
    const summary = summaries.get(keyOf(row));
    return summary ? { draft, drafted, release, reviewer, ...summary } : [];
  });
}
