import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { writeFiles } from "../common/write-files.ts";
import type { Store } from "../store/store.ts";
import { withWorkingTables } from "../store/working-table.ts";
import { sha256Of } from "./checksums.ts";
import { compile } from "./compile.ts";
import { checkWritable, writeFolder } from "./folder.ts";
import { type Entry, nextDraft, releases, save } from "./ledger.ts";
import { packageFiles, ROWS } from "./package-files.ts";
import { recordMarks } from "./released-table.ts";
import type { DraftOptions } from "./request.ts";
import { writeRows } from "./rows.ts";
import { warningsOf } from "./warnings.ts";

export interface Drafted {
  entry: Entry;
  folder: string;
  /** All its warnings. */
  notice: string | null;
}

/** `folderOf` names the folder, given the draft's number. */
export function draft(
  store: Store,
  folderOf: (draft: number) => string,
  options: DraftOptions & { signal?: AbortSignal; onStep?(step: string): void },
): Promise<Drafted> {
  const { signal, onStep = () => {} } = options;
  return withWorkingTables(store, "export", async (create) => {
    const space = { store, create, signal };
    const number = await nextDraft(store);
    const folder = folderOf(number);
    await checkWritable(folder);
    const approved = await releases(store);
    const { contents, blocks, planned, rows, warnings } = await compile(space, options, approved, onStep);

    onStep("Writing the package");
    const entry = await writeFolder(folder, async (staging) => {
      if (rows) await writeRows(space, join(staging, ROWS), rows);
      const rowsChecksum = rows ? await sha256Of(createReadStream(join(staging, ROWS))) : undefined;
      const { files, checksums, contentHash } = await packageFiles(contents, "unreviewed", rowsChecksum);
      writeFiles(staging, files);
      await recordMarks(space, planned, number, contents.selection.source);
      const entry: Entry = {
        draft: number,
        content_hash: contentHash,
        drafted: new Date().toISOString().slice(0, 19).replace("T", " "),
        record: {
          contents,
          checksums,
          blocks: blocks.map(({ parent, counts }) => ({ parent, counts })),
          after: approved.length,
          warnings,
        },
        release: 0,
        approval: null,
      };
      await save(store, entry);
      return entry;
    });
    // An earlier draft in this folder may have had rows.
    if (!rows) await rm(join(folder, ROWS), { force: true });

    return { entry, folder, notice: warningsOf(entry.record).join(" ") || null };
  });
}
