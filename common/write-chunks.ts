import { lstatSync } from "node:fs";
import { rename, writeFile as writeAll } from "node:fs/promises";
import { withTemporary } from "./temporary.ts";
import { writeFile } from "./write-files.ts";

export type Chunks = Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;

/** Writes a file of any size. If it fails or is stopped, no half of one is left, and an earlier file stays as it was. */
export async function writeChunks(path: string, chunks: Chunks): Promise<void> {
  const write = (to: string) => {
    writeFile(to, "");
    return writeAll(to, chunks);
  };
  // A link, a pipe or a device must not be replaced by a file.
  if (lstatSync(path, { throwIfNoEntry: false })?.isFile() === false) return write(path);
  const part = `${path}.${process.pid}.part`;
  await withTemporary(part, () => write(part).then(() => rename(part, path)));
}
