// Runs the test files given. With none, it runs the linter, the type checker, and all files, or the quick ones.
// Files named *.timed.test.ts measure real handshakes, so they run one at a time. They mostly wait, so in a whole
// run the other files run beside them, on the processor time that they leave.
import { spawnSync } from "node:child_process";
import { existsSync, globSync } from "node:fs";
import { availableParallelism } from "node:os";
import { relative, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { run } from "node:test";
import { spec } from "node:test/reporters";
import { parseArgs } from "node:util";
import { startInBackground } from "./background.ts";
import { slowFiles } from "./slow-files.ts";

// A file in the background may get little of the processor for minutes.
const FILE_LIMIT_MS = 900_000;
const LONGEST = 10;

const { values, positionals: named } = parseArgs({
  options: { quick: { type: "boolean" } },
  allowPositionals: true,
});
const isTimed = (file) => file.endsWith(".timed.test.ts");

function stop(message) {
  console.error(message);
  process.exit(1);
}

function chooseFiles() {
  if (named.length > 0) {
    return named.flatMap((name) => {
      const found = globSync(name);
      return found.length > 0 ? found : stop(`There is no test file ${name}.`);
    });
  }
  const gone = slowFiles.find((file) => !existsSync(file));
  if (gone) stop(`test/slow-files.ts names ${gone}, which does not exist.`);
  const rest = globSync("test/**/*.test.ts", { exclude: slowFiles }).sort();
  return values.quick ? rest.filter((file) => !isTimed(file)) : [...slowFiles, ...rest];
}

async function runFiles(files, concurrency) {
  if (files.length === 0) return;
  const durations = [];
  const tests = run({ files, concurrency, timeout: FILE_LIMIT_MS, forceExit: true });
  tests.on("test:summary", ({ file, success, duration_ms }) => {
    if (!success) process.exitCode = 1;
    if (file) durations.push([duration_ms / 1000, relative(".", file)]);
  });
  await pipeline(tests, new spec(), process.stdout, { end: false });
  if (files.length <= LONGEST) return;
  console.log("\nThe longest files:");
  for (const [seconds, file] of durations.sort(([a], [b]) => b - a).slice(0, LONGEST))
    console.log(`${seconds.toFixed(0).padStart(5)} s  ${file}`);
}

const files = chooseFiles();
for (const script of named.length > 0 ? [] : ["lint", "typecheck"]) {
  if (spawnSync("npm", ["run", "-s", script], { stdio: "inherit" }).status !== 0)
    stop(`\`npm run ${script}\` failed, so no test was run.`);
}

// The tests start Node hundreds of times, on the same modules.
process.env.NODE_COMPILE_CACHE ??= resolve("node_modules/.cache/compiled");

const [timed, untimed] = [files.filter(isTimed), files.filter((file) => !isTimed(file))];
if (named.length > 0 || timed.length === 0) {
  // Most files spend part of their time waiting, which one more file than cores fills.
  await runFiles(untimed, Math.min(availableParallelism() + 1, 6));
  await runFiles(timed, 1);
} else {
  const finish = startInBackground([process.execPath, import.meta.filename, ...untimed]);
  await runFiles(timed, 1);
  console.log(`\nThe ${untimed.length} untimed files follow, once they have all ended.\n`);
  const { status, output } = await finish();
  process.stdout.write(output);
  if (status !== 0) process.exitCode = 1;
  console.log(
    `\n${process.exitCode ? "Some tests failed" : "All tests passed"}, in ${process.uptime().toFixed(0)} s.`,
  );
}
