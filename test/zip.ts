import { Uint8ArrayReader, Uint8ArrayWriter, ZipReader, ZipWriter } from "@zip.js/zip.js";

/** An archive's files, by path. */
export async function unzip(bytes) {
  const files = {};
  for (const entry of await new ZipReader(new Uint8ArrayReader(new Uint8Array(bytes))).getEntries()) {
    files[entry.filename] = Buffer.from(await entry.arrayBuffer());
  }
  return files;
}

/** A path that ends in a slash is a folder. */
export async function zip(files) {
  const writer = new ZipWriter(new Uint8ArrayWriter());
  for (const [path, bytes] of Object.entries(files))
    await writer.add(path, bytes && new Uint8ArrayReader(Buffer.from(bytes)));
  return Buffer.from(await writer.close());
}
