import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratchFolder } from "../scratch.ts";

const writer = (ending) => `
  import { writeChunks } from ${JSON.stringify(import.meta.resolve("../../common/write-chunks.ts"))};
  await writeChunks(process.argv[1], (async function* () {
    yield "half";
    ${ending};
    await new Promise((resolve) => setTimeout(resolve, 20_000));
  })());`;

for (const [how, ending, exit] of [
  ["Ctrl-C", "process.kill(process.pid, 'SIGINT')", [null, "SIGINT"]],
  ["a failure", "throw new Error()", [1, null]],
  ["an early exit", "process.exit(3)", [3, null]],
]) {
  test(`${how} leaves the earlier file, and nothing beside it`, async () => {
    const folder = scratchFolder();
    const file = join(folder, "out.csv");
    writeFileSync(file, "earlier");
    const child = spawn(process.execPath, ["--input-type=module", "-e", writer(ending), file]);
    assert.deepEqual(await once(child, "exit"), exit);
    assert.deepEqual([readdirSync(folder), readFileSync(file, "utf8")], [["out.csv"], "earlier"]);
  });
}
