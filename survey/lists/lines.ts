/** The lines of a list or a blocklist, as people save and download them. */
import { constants, createReadStream, openAsBlob } from "node:fs";
import { access } from "node:fs/promises";
import { pipeline, Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { createGunzip } from "node:zlib";
import { DecodeStream } from "encoding-sniffer";

export const MAX_LINE_LENGTH = 65_536;

/** The message names the cause and the cure, and goes on from the file's name. */
export class BadLine extends Error {
  constructor(line: number, problem: string) {
    super(`line ${line}: ${problem}.`);
  }
}

/** Tranco comes as a ZIP archive of one file. */
async function unzip(path: string): Promise<Readable> {
  const { BlobReader, ZipReader } = await import("@zip.js/zip.js");
  // A blob's failure to open does not say why.
  await access(path, constants.R_OK);
  const entries = await new ZipReader(new BlobReader(await openAsBlob(path))).getEntries();
  const files = entries
    .filter((entry) => !entry.directory)
    .filter(({ filename }) => !filename.startsWith("__MACOSX/"));
  const [file] = files;
  if (!file || files.length > 1) throw new Error(`it holds ${files.length} files. Unpack it, and name one`);
  const { readable, writable } = new TransformStream();
  const bytes = Readable.fromWeb(readable as ReadableStream);
  file.getData(writable, { checkCrc32: true }).catch((error) => bytes.destroy(error));
  return bytes;
}

async function textOf(path: string): Promise<AsyncIterable<string>> {
  const bytes = /\.zip$/i.test(path) ? await unzip(path) : createReadStream(path);
  const unpack = /\.gz$/i.test(path) ? [createGunzip()] : [];
  const text = new DecodeStream({ transportLayerEncodingLabel: "utf-8" });
  // A failure reaches the reader, since the pipeline destroys its last stream with it.
  pipeline([bytes, ...unpack, text], () => {});
  return text;
}

/** Gives what `read` makes of each line, in batches. `label` names the file in errors. */
export async function* mapLines<Item>(
  path: string,
  label: string,
  read: (text: string, line: number) => Item | undefined,
): AsyncGenerator<Item[]> {
  let [line, rest] = [0, ""];
  function readAll(texts: string[]): Item[] {
    return texts.flatMap((text) => {
      line++;
      if (text.includes("\0"))
        throw new BadLine(line, "it is not text. Unpack the file, or save it as CSV in UTF-8");
      if (text.length > MAX_LINE_LENGTH)
        throw new BadLine(line, `it is over ${MAX_LINE_LENGTH} characters long. Give one entry a line`);
      return read(text, line) ?? [];
    });
  }
  try {
    for await (const piece of await textOf(path)) {
      // A last \r may be half of a line's end.
      const texts = (rest + piece).split(/\r\n|\r(?!$)|\n/);
      rest = texts.pop() ?? "";
      yield readAll(rest.length > MAX_LINE_LENGTH + 1 ? [...texts, rest] : texts);
    }
    yield readAll([rest.replace(/\r$/, "")]);
  } catch (error) {
    const { message, code, syscall } = error as NodeJS.ErrnoException;
    if (error instanceof BadLine) throw new Error(`${label}, ${message}`);
    throw new Error(
      syscall ? `Cannot read ${label} (${code}). Check its path.` : `Cannot unpack ${label}: ${message}.`,
    );
  }
}
