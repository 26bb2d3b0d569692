import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { watch, withDescendants } from "../../common/cores.ts";
import { pageWorkload } from "../../server-cost/load-test/site.ts";
import { isOwnNetwork } from "../../server-cost/load-test/target.ts";
import { defineArm } from "../../study/arm.ts";
import { suites } from "../../study/suites.ts";
import { binary, cli } from "../cli.ts";
import { heldDataFolder } from "../held-store.ts";
import { scratchFolder } from "../scratch.ts";
import { waitFor } from "../wait-for.ts";
import { startNginx } from "./nginx.ts";

const data = await heldDataFolder();
const BRIEF = ["--seconds", "0.05", "--rounds", "2", "--concurrency", "4"];
const run = (...args) => cli(["--data", data, ...args]);
const throughput = (...args) => run("throughput", ...BRIEF, ...args);

async function rowsOf(running) {
  const { code, stdout, stderr } = await running;
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}
const measured = (...args) => rowsOf(throughput(...args, "--format", "json"));

const site = scratchFolder();
const log = join(scratchFolder(), "access.log");
const [modern, legacy] = [defineArm("tls13-x25519", "tls13-x25519"), defineArm("dhe-rsa", "dhe-rsa")];
await run("throughput", "--write-site", site);
const nginx = await startNginx([modern, legacy], site, `access_log ${log} seen;`);
after(() => nginx.close());
const address = (arm) => `localhost:${nginx.portOf(arm)}`;

test("every suite of the catalogue is measured, stored, and fitted", async () => {
  const ids = [...suites.keys()];
  const rows = await measured("--suites", ids.join(), "--payloads", "1,100KiB");
  assert.deepEqual(
    rows.map((row) => [row.suite, row.payload_bytes, row.errors]),
    [1, 102_400].flatMap((bytes) => ids.map((id) => [id, bytes, 0])),
  );
  for (const row of rows) {
    assert.ok(
      row.requests_per_s > 0 && row.server_cpu_us > 0 && row.p50_ms <= row.p99_ms,
      JSON.stringify(row),
    );
    assert.ok(row.versions.includes(`openssl ${process.versions.openssl}`) && /\d+ cores/.test(row.machine));
  }
  assert.deepEqual(await rowsOf(run("throughput", "--stored", "--format", "json")), rows);

  const { fits } = await rowsOf(run("model", "fit", "--format", "json"));
  assert.deepEqual(
    fits.map((fit) => fit.suite),
    ids,
  );
  const saved = join(data, "rates.csv");
  await run("throughput", "--stored", "--format", "csv", "--out", saved);
  assert.deepEqual((await rowsOf(run("model", "fit", "--rates", saved, "--format", "json"))).fits, fits);

  // No arm used this signature, so it has to be timed now.
  const swap = ["--suite", "tls13-mlkem", "--swap", "signature=ml-dsa-65", "--format", "json"];
  const [prediction] = await rowsOf(run("model", "predict", ...swap));
  assert.deepEqual([prediction.key_exchange, prediction.signature], ["x25519+ml-kem-768", "ml-dsa-65"]);
  assert.ok(prediction.t_sig > 0 && prediction.t_keygen > 0 && prediction.t_derive > 0);
});

test("Caddy serves what it can, and the rest is left out with the reason", async () => {
  const { stdout, stderr } = await throughput(
    ...[
      "--engine",
      "caddy",
      "--suites",
      "rsa-rsa,ecdhe-ecdsa,tls13-mlkem",
      "--methods",
      "get,head",
      "--format",
      "json",
    ],
  );
  assert.match(stderr, /Leaving out rsa-rsa: Caddy refuses RSA key exchange/);
  const rows = JSON.parse(stdout);
  assert.deepEqual(
    rows.map((row) => [row.suite, row.server, row.method, row.payload_bytes, row.errors].join()),
    [
      "ecdhe-ecdsa,caddy,GET,1024,0",
      "tls13-mlkem,caddy,GET,1024,0",
      "ecdhe-ecdsa,caddy,HEAD,0,0",
      "tls13-mlkem,caddy,HEAD,0,0",
    ],
  );
  assert.match(rows[0].versions, /caddy 2\.\d+/);
});

test("a study's padded and stapled arms are measured", async () => {
  const study = join(data, "arms.yaml");
  const arms = [
    "id: padded, suite: tls13-x25519, padding_kb: 20",
    "id: a, suite: tls13-p256, stapling: true",
    "id: b, suite: ecdhe-ecdsa, stapling: true",
  ];
  writeFileSync(study, `name: arms\narms: [${arms.map((arm) => `{${arm}}`)}]\n`);
  const rows = await measured("--study", study);
  assert.deepEqual(
    rows.map((row) => [row.suite, row.errors, row.chain_bytes > 20_000]),
    [
      ["padded", 0, true],
      ["a", 0, false],
      ["b", 0, false],
    ],
  );
});

test("nginx sees each file of a page, on its own hostname and a new session", async () => {
  const [row] = await measured("--target", address(modern), "--suites", modern.id, "--pages", "multi-domain");
  const { files } = pageWorkload("multi-domain");
  const html = readFileSync(join(site, "multi-domain.html"), "utf8");
  assert.ok(files.slice(1).every(({ name, host }) => html.includes(`"//s${host}.localhost/${name}"`)));
  const bytes = files.reduce((sum, { name }) => sum + statSync(join(site, name)).size, 0);
  assert.deepEqual(
    [row.errors, row.requests % files.length, row.payload_bytes],
    [0, 0, Math.round(bytes / files.length)],
  );
  assert.match(row.server, /^target nginx/);
  assert.ok(row.server_cpu_us > 0);

  const seen = readFileSync(log, "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(" "));
  const distinct = (index) => new Set(seen.map((fields) => fields[index]));
  assert.ok(seen.length > row.requests);
  assert.deepEqual([distinct(0).size, distinct(1).size, distinct(2).size], [seen.length, 11, files.length]);
  assert.deepEqual([...distinct(3), ...distinct(4)], [".", modern.cipher]);
});

test("a target that differs from the arm is not loaded, and the cure is named", async () => {
  const wrong = await throughput("--target", address(legacy), "--suites", "dhe3072-rsa2048,tls13-p256");
  assert.equal(wrong.code, 1);
  assert.match(
    wrong.stderr,
    /Leaving out tls13-p256, GET target: the server refused .* It must allow TLS 1.3/,
  );
  const missing = await throughput(
    "--target",
    `${address(legacy)}/nowhere/`,
    "--suites",
    "dhe-rsa",
    "--payloads",
    "1",
  );
  assert.match(missing.stderr, /answered HTTP 404. Serve the files of --write-site/);
  const { stdout } = await throughput(
    "--target",
    `https://${address(legacy)}/simple.html`,
    "--suites",
    "dhe-rsa",
  );
  assert.match(stdout, /^dhe-rsa +GET target/m);
});

test("only loopback and private addresses count as the user's own", () => {
  assert.ok(
    ["127.0.0.1", "::1", "10.1.2.3", "192.168.0.1", "fd00::1", "::ffff:10.0.0.1"].every(isOwnNetwork),
  );
  assert.ok(
    !["203.0.113.9", "2001:db8::1", "::ffff:203.0.113.9", "169.254.1.1", "0.0.0.0"].some(isOwnNetwork),
  );
});

test("the CPU of a process and its children is what they count themselves", async () => {
  const burn = `process.stdin.once("data", () => {
    const before = process.cpuUsage(), spent = () => Object.values(process.cpuUsage(before)).reduce((a, b) => a + b);
    while (spent() < 3e5); console.log(spent()); }); console.log("ready")`;
  const shell = spawn("sh", ["-c", '"$0" -e "$1"; true', process.execPath, burn]);
  await once(shell.stdout, "data");
  const usage = watch([shell.pid]);
  shell.stdin.write("go");
  const seconds = Number(await once(shell.stdout, "data")) / 1e6;
  assert.ok(Math.abs(usage(1).cpu_s / seconds - 1) < 0.1);
  shell.stdin.end();
  await once(shell, "exit");
  assert.equal(usage(1), undefined);
});

test("bad options are refused before any load", async () => {
  const cases = [
    [["--suites", "tls14"], /"tls14" is not a suite. Use one of: /],
    [["--payloads", "1,024"], /"024" is not a size/],
    [["--target", `http://${address(modern)}`], /https:\/\/ address/],
    [["--sweep", "rsa,dh,security", "--methods", "get,head", "--seconds", "600"], /limit of 4 hours/],
    [["--payloads", "16MiB", "--concurrency", "65"], /over 1024 MiB of answers/],
    [["--seconds", "1", "--rounds", "101"], /at least 10 ms/],
  ];
  for (const [args, message] of cases) assert.match((await run("throughput", ...args)).stderr, message);
});

test("Ctrl-C keeps the finished turns, and leaves no process", async () => {
  const args = [
    "--target",
    `${address(modern)}/simple.html`,
    "--suites",
    modern.id,
    "--seconds",
    "600",
    "--concurrency",
    "1",
  ];
  const child = spawn(process.execPath, [binary, "--data", scratchFolder(), "throughput", ...args]);
  const output = { stdout: "", stderr: "" };
  for (const name in output) child[name].on("data", (text) => (output[name] += text));
  await waitFor("a finished turn", () => /\] [1-9]\d*\//.test(output.stderr));
  const [, ...workers] = withDescendants([child.pid]);
  child.kill("SIGINT");
  assert.deepEqual(await once(child, "close"), [1, null]);
  assert.match(output.stdout, /^tls13-x25519 /m);
  assert.match(output.stderr, /Stopped early/);
  assert.ok(workers.length > 0);
  for (const pid of workers) assert.throws(() => process.kill(pid, 0), /ESRCH/);
});
