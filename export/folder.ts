/** Writes a package's folder whole, or not at all. */
import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { QuestionError } from "../analysis/question/question.ts";
import { withTemporary } from "../common/temporary.ts";
import { changesTo, checksumsInDraft, isLitter, parseListing, SUMS } from "./checksums.ts";

/** A folder may be written if it is new, empty, or holds an untouched draft. */
export async function checkWritable(folder: string): Promise<void> {
  const names: string[] = await readdir(folder).catch((error) => {
    if (error.code === "ENOENT") return [];
    throw new QuestionError(`${folder} is not a folder that can be read. Name a new one.`);
  });
  if (names.length === 0) return;
  if (names.includes(SUMS) && names.includes("privacy-report.md")) {
    const listed = parseListing(await readFile(join(folder, SUMS), "utf8"));
    if (changesTo(listed, await checksumsInDraft(folder)).length === 0) return;
  }
  throw new QuestionError(`${folder} holds files other than an untouched draft. Name a new folder.`);
}

/** `fill` writes into a hidden folder, whose entries take the place of those in `folder` only if it succeeds. */
export async function writeFolder<T>(folder: string, fill: (staging: string) => Promise<T>): Promise<T> {
  const existed = existsSync(folder);
  await mkdir(dirname(folder), { recursive: true });
  const staging = await mkdtemp(join(existed ? folder : dirname(folder), ".firstflight-"));
  return withTemporary(staging, async () => {
    const result = await fill(staging);
    // With no pause in it, so that Ctrl-C cannot come between two steps.
    if (!existed) renameSync(staging, folder);
    for (const name of readdirSync(folder).filter(isLitter)) rmSync(join(folder, name), { force: true });
    // A shell may be standing in the folder, so it stays.
    for (const name of existed ? readdirSync(staging) : []) {
      rmSync(join(folder, name), { recursive: true, force: true });
      renameSync(join(staging, name), join(folder, name));
    }
    return result;
  });
}
