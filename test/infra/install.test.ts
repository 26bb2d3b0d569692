import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { spawnBound, stopChild } from "../../common/child.ts";
import { findProgram } from "../../lab/browsers/recipe.ts";
import { launchBrowser } from "../dashboard/browser.ts";
import { scratchFolder } from "../scratch.ts";
import { waitFor } from "../wait-for.ts";

const root = fileURLToPath(new URL("../..", import.meta.url));
const run = (cwd, program, ...args) => promisify(execFile)(program, args, { cwd });
// Packing builds dist/ afresh, so it happens in a copy, which holds only what git would.
const copy = scratchFolder();
const packed = scratchFolder();

before(async () => {
  const unwanted = /^(node_modules|dist|\.runtime|\.git|firstflight-data)$/;
  for (const name of readdirSync(root).filter((each) => !unwanted.test(each))) {
    cpSync(join(root, name), join(copy, name), { recursive: true });
  }
  await run(copy, "git", "init");
  await run(copy, "git", "add", ".");
  await run(
    copy,
    "git",
    "-c",
    "user.name=Test",
    "-c",
    "user.email=test@example.org",
    "commit",
    "--no-gpg-sign",
    "-m",
    "Test",
  );
  symlinkSync(join(root, "node_modules"), join(copy, "node_modules"));
  await run(copy, "npm", "pack", "--pack-destination", packed);
  rmSync(join(copy, "node_modules"));
});

/** Each file of a package with its content, less the packages that it needs. */
const filesOf = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .filter((path) => !path.startsWith("node_modules"))
    .sort()
    .map((path) => [path, hash("sha256", readFileSync(join(folder, path)))]);

test("a git URL installs the tarball's files, and with them the demo runs and the dashboard loads", async (t) => {
  const cwd = scratchFolder();
  const flags = ["--prefix", ".", "--prefer-offline", "--no-audit", "--no-fund"];
  await run(cwd, "npm", "install", ...flags, `git+file://${copy}`);
  await run(packed, "tar", "-xzf", readdirSync(packed)[0]);
  assert.deepEqual(filesOf(join(cwd, "node_modules/firstflight")), filesOf(join(packed, "package")));

  const firstflight = join(cwd, "node_modules/.bin/firstflight");
  await run(cwd, firstflight, "creative", "--out", "ad");
  const demo = spawnBound([firstflight, "demo", "--impressions", "1", "--rtt", "5"], {
    cwd,
    stdio: "pipe",
  });
  t.after(() => stopChild(demo));
  let output = "";
  for (const stream of [demo.stdout, demo.stderr]) stream.on("data", (text) => (output += text));
  const link = await waitFor(
    "the dashboard's address",
    () => {
      assert.equal(demo.exitCode, null, output);
      return /Dashboard: (\S+)/.exec(output)?.[1];
    },
    120_000,
  );
  // A busy machine sets these flags, and this test is not about that.
  const include = "overloaded,coarse_clock";
  assert.match((await run(cwd, firstflight, "report", "--include", include)).stdout, /p50.*tls13-x25519/s);

  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("response", (response) => response.status() >= 400 && faults.push(response.url()));
  await page.goto(link.replace("#", `&include=${include}#`));
  await page.locator("svg text", { hasText: "TLS 1.3 X25519" }).first().waitFor();
  assert.deepEqual(faults, []);
  demo.kill("SIGINT");
  await waitFor("the demo to stop", () => demo.exitCode === 0);

  // An installed package has no set-up, so it must name what is missing.
  const bare = join(cwd, "bare");
  mkdirSync(bare);
  for (const program of ["node", "setpriv", "sh"])
    symlinkSync(findProgram([program], program), join(bare, program));
  await assert.rejects(
    promisify(execFile)(firstflight, ["demo", "--exit"], { cwd, env: { PATH: bare } }),
    /is not installed\. On Debian, run: sudo apt-get install/,
  );
});
