/** A backup is a folder: each table in ClickHouse's Native format, gzipped, and a manifest that is written last. */
import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import pLimit from "p-limit";
import { z } from "zod";
import { allEnded } from "../common/all-ended.ts";
import { settle } from "./embedded/settle.ts";
import { knownMigrations, productTables, refuseNewer } from "./migrate.ts";
import type { Store } from "./store.ts";

const MANIFEST = "manifest.json";
/** Rebuilt from the other tables when they are next needed. */
const caches = ["rollups"];

/** A backup holds one version of each row, so there is nothing to replace. Small blocks bound the memory. */
const restoring = { optimize_on_insert: 0, min_insert_block_size_bytes: 2 ** 26, max_insert_threads: 1 };

/** Each store numbers its drafts and releases from 1, so the hashes tell whether two of one number are the same. */
const ledgerSchema = z.array(
  z.object({ draft: z.number(), record: z.string(), release: z.number(), approval: z.string() }),
);
type Ledger = z.output<typeof ledgerSchema>;

const ledgerOf = (store: Store): Promise<Ledger> =>
  store.query(
    `SELECT draft, hex(SHA256(concat(toString(drafted), exports.record))) AS record, release,
       hex(SHA256(exports.approval)) AS approval FROM exports FINAL ORDER BY draft`,
  );

/** Ledgers can be merged only if they are one ledger at two times. */
const clash = (ours: Ledger, theirs: Ledger): boolean =>
  ours.some((a) =>
    theirs.some((b) => {
      const bothReleased = a.release > 0 && b.release > 0;
      return a.draft === b.draft
        ? a.record !== b.record || (bothReleased && a.approval !== b.approval)
        : bothReleased && a.release === b.release;
    }),
  );

const manifestSchema = z.object({
  migrations: z.array(z.string()),
  ledger: ledgerSchema,
  tables: z.array(z.object({ table: z.string().regex(/^\w+$/), rows: z.number(), sha256: z.string() })),
});
export type TableCopy = z.output<typeof manifestSchema>["tables"][number];

const fileOf = (folder: string, table: string) => join(folder, `${table}.native.gz`);

async function checksum(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest("hex");
}

/** Whether a table keeps one row of each key, so that inserting a row again changes nothing. */
async function replaces(store: Store, name: string): Promise<boolean> {
  const [{ node, table }] = (await store.storage(name)) as [{ node: Store; table: string }];
  const sql = "SELECT engine FROM system.tables WHERE database = currentDatabase() AND name = {table:String}";
  const [found] = await node.query<{ engine: string }>(sql, { table });
  return /ReplacingMergeTree$/.test(found?.engine ?? "");
}

async function countRows(store: Store, from: string): Promise<number> {
  const [total] = await store.query<{ rows: number }>(`SELECT count() AS rows FROM ${from}`);
  return total?.rows ?? 0;
}

type OnTable = (copy: TableCopy) => void;

/** `onTable` is called as each table is done. Exports wait, so that the ledger stands still. */
export const backUp = (store: Store, folder: string, onTable: OnTable): Promise<void> =>
  store.exclusively("export", () => copyOut(store, folder, onTable));

/** Adds a backup's rows to a store. It checks everything first, and is safe to run again. */
export const restore = (store: Store, folder: string, onTable: OnTable): Promise<void> =>
  store.exclusively("export", () => copyIn(store, folder, onTable));

async function copyOut(store: Store, folder: string, onTable: OnTable): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  if ((await readdir(folder)).length > 0)
    throw new Error(`${folder} is not empty. Name a new folder for the backup.`);
  const names = productTables().filter((table) => !caches.includes(table));
  const tables: TableCopy[] = [];
  try {
    for (const table of names) {
      const from = (await replaces(store, table)) ? `${table} FINAL` : table;
      const rows = await countRows(store, from);
      const file = createWriteStream(fileOf(folder, table), { mode: 0o600, flush: true });
      await pipeline(
        store.stream(`SELECT * FROM ${from}`, "Native"),
        createGzip({ level: 1, chunkSize: 1 << 20 }),
        file,
      );
      const copy = { table, rows, sha256: await checksum(fileOf(folder, table)) };
      tables.push(copy);
      onTable(copy);
    }
    if (tables.every(({ rows }) => rows === 0)) {
      throw new Error(
        `The store at ${store.layout.nodes[0].name} is empty. Check --data and FIRSTFLIGHT_CLICKHOUSE_URL.`,
      );
    }
    const manifest = JSON.stringify(
      { migrations: knownMigrations(), ledger: await ledgerOf(store), tables },
      null,
      2,
    );
    await writeFile(join(folder, MANIFEST), `${manifest}\n`, { mode: 0o600, flush: true });
  } catch (error) {
    await Promise.all(names.map((table) => rm(fileOf(folder, table), { force: true })));
    throw error;
  }
}

async function copyIn(store: Store, folder: string, onTable: OnTable): Promise<void> {
  const { migrations, ledger, tables } = await readManifest(folder);
  refuseNewer(migrations, `The backup in ${folder}`);
  const unchanged = "Nothing was changed.";
  for (const { table, rows, sha256 } of tables) {
    const path = fileOf(folder, table);
    if (!productTables().includes(table) || (await checksum(path).catch(() => "")) !== sha256) {
      throw new Error(`${path} is missing or damaged. ${unchanged} Copy the backup again, or use another.`);
    }
    if (rows > 0 && !(await replaces(store, table)) && (await countRows(store, table)) > 0) {
      throw new Error(
        `The table ${table} has rows, which could end up there twice. ${unchanged} Restore into an empty store.`,
      );
    }
  }
  if (clash(await ledgerOf(store), ledger)) {
    throw new Error(
      "This store and the backup hold different export drafts or releases under one number. Merging them would " +
        `make later exports forget what was released. ${unchanged} Restore into an empty store.`,
    );
  }
  const load = async (copy: TableCopy) => {
    const data = createReadStream(fileOf(folder, copy.table), { highWaterMark: 1 << 20 }).compose(
      createGunzip({ chunkSize: 1 << 20 }),
    );
    await store.insertBytes(copy.table, "Native", data, { settings: restoring });
    onTable(copy);
  };
  // A table is unpacked and then inserted, each on one thread. The lock is held until every insert has ended.
  const limit = pLimit(2);
  await allEnded(tables.toSorted((x, y) => y.rows - x.rows).map((copy) => limit(load, copy)));
  await settle(store);
}

async function readManifest(folder: string) {
  try {
    return manifestSchema.parse(JSON.parse(await readFile(join(folder, MANIFEST), "utf8")));
  } catch {
    throw new Error(
      `${folder} has no readable ${MANIFEST}. Name a folder that \`firstflight backup\` finished writing.`,
    );
  }
}
