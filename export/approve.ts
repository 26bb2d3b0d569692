import { createReadStream, existsSync } from "node:fs";
import { readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import { QuestionError } from "../analysis/question/question.ts";
import { withTemporary } from "../common/temporary.ts";
import { printable } from "../common/text/tables.ts";
import { writeFiles } from "../common/write-files.ts";
import type { Store } from "../store/store.ts";
import { type Approval, appendToAuditLog, approvalText, sealed } from "./approval.ts";
import { writeArchive } from "./archive.ts";
import { APPROVAL, changesTo, checksumsInDraft, SUMS, sha256, sha256Of } from "./checksums.ts";
import { writeFolder } from "./folder.ts";
import {
  type Entry,
  entryWithHash,
  historyOf,
  overlapping,
  releases,
  save,
  sharedDatasets,
} from "./ledger.ts";
import { packageFiles, ROWS } from "./package-files.ts";
import { replacedSince } from "./replaced.ts";
import { intactApproval } from "./verify.ts";
import { warningsOf } from "./warnings.ts";

const MAX_REVIEWER_LENGTH = 200;
const REDRAFT = "Make a new draft.";

/** Turns the draft in `folder` into a release, and writes its archive. */
export function approve(
  store: Store,
  dataFolder: string,
  { folder, reviewer, archive = `${folder}.zip` }: { folder: string; reviewer: string; archive?: string },
): Promise<{ approval: Approval; archive: string; warnings: string[] }> {
  return store.exclusively("export", async () => {
    const name = reviewer.trim();
    if (!name || name.length > MAX_REVIEWER_LENGTH || printable(name) !== name) {
      throw new QuestionError(
        `Give the reviewer's name, on one line of up to ${MAX_REVIEWER_LENGTH} characters.`,
      );
    }
    if (archive.startsWith(`${folder}/`))
      throw new QuestionError("The archive must lie outside the package's folder.");
    const entry = await untouchedDraft(store, folder);
    if (existsSync(archive))
      throw new QuestionError(
        `${archive} exists. Move it, or name another with \`firstflight export approve --archive FILE\`.`,
      );
    const approved = await releases(store);
    if (!entry.approval) await checkAgainstLater(store, entry, approved);

    // Drawing the package again also repeats the check of every table.
    const { contents, checksums } = entry.record;
    const { files, contentHash } = await packageFiles(contents, "approved", checksums[ROWS]);
    if (entry.approval && entry.approval.content_hash !== contentHash) {
      throw new QuestionError(
        `This draft is release ${entry.release} already, and another version of Firstflight wrote its archive. ` +
          `Use that archive, or draft again with --revise ${entry.release}.`,
      );
    }
    // An approval that was cut short, or a copy of an approved draft, gives the same release again.
    const approval =
      entry.approval ??
      sealed({
        release: approved.length + 1,
        reviewer: name,
        approved: new Date().toISOString().slice(0, 10),
        draft_hash: entry.content_hash,
        content_hash: contentHash,
        previous: approved.at(-1)?.approval?.seal ?? null,
      });
    files.set(APPROVAL, approvalText(approval));

    const partial = `${archive}.partial`;
    await withTemporary(partial, async () => {
      await writeArchive(partial, files, checksums[ROWS] && join(folder, ROWS));
      await intactApproval(partial);
      await writeFolder(folder, async (staging) => {
        writeFiles(staging, files);
        // The ledger comes first: a release that it does not know of would escape every later check.
        await save(store, { ...entry, release: approval.release, approval });
        await appendToAuditLog(dataFolder, {
          ...approval,
          archive_sha256: await sha256Of(createReadStream(partial)),
        });
        await rename(partial, archive);
      });
    });
    return { approval, archive, warnings: warningsOf(entry.record) };
  });
}

export async function untouchedDraft(store: Store, folder: string): Promise<Entry> {
  if (existsSync(join(folder, APPROVAL))) {
    throw new QuestionError(`${folder} is approved already. To change it, draft again with --revise.`);
  }
  const sums = await readFile(join(folder, SUMS)).catch(() => {
    throw new QuestionError(
      `${folder} is not a draft. Make one with \`firstflight export draft --out DIR\`.`,
    );
  });
  const entry = await entryWithHash(store, sha256(sums));
  if (!entry) {
    throw new QuestionError(
      `This store has no draft like ${folder}: it was edited, is too old, or needs another --data. ${REDRAFT}`,
    );
  }
  const changes = changesTo(entry.record.checksums, await checksumsInDraft(folder));
  if (changes.length === 0) return entry;
  throw new QuestionError(
    printable(
      `Since ${folder} was drafted, ${changes.slice(0, 5).join(", ")}. Undo that, or draft into a new folder.`,
    ),
  );
}

/** The draft was planned without the releases that were approved after it. */
async function checkAgainstLater(store: Store, entry: Entry, approved: readonly Entry[]): Promise<void> {
  const later = approved.slice(entry.record.after);
  const clashes =
    (await overlapping(store, entry.draft, later)).length > 0 ||
    (await sharesReplacedData(store, entry.draft, later)) ||
    historyOf(approved).shortfalls(entry.record.blocks).length > 0;
  if (!clashes) return;
  throw new QuestionError(
    `Since this draft was made, release ${later.map(({ release }) => release).join(", ")} was approved from the same data. ` +
      `Subtracting one from the other might isolate a small group. ${REDRAFT}`,
  );
}

/** Marks made before and after a data set was replaced need not match, even for the same viewers. */
async function sharesReplacedData(store: Store, draft: number, later: readonly Entry[]): Promise<boolean> {
  const others = later.map((entry) => entry.draft);
  const shared = others.length > 0 ? await sharedDatasets(store, draft, others) : [];
  if (shared.length === 0) return false;
  return (await replacedSince({ store }, [draft, ...others])).some(({ study }) => shared.includes(study));
}
