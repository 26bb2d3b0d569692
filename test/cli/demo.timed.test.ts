import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openStore } from "../../store/open.ts";
import { binary, cli } from "../cli.ts";
import { scratchFolder } from "../scratch.ts";
import { waitFor } from "../wait-for.ts";

/** Starts a demo with a temporary folder of its own. Every process that it starts has that in its environment. */
function startDemo(t, args, data = scratchFolder()) {
  const temporary = scratchFolder();
  const child = spawn(process.execPath, [binary, "demo", "--data", data, ...args], {
    env: { ...process.env, TMPDIR: temporary },
  });
  t.after(() => child.kill("SIGKILL"));
  const demo = { child, data, temporary, stdout: "", stderr: "", exited: once(child, "exit") };
  for (const stream of ["stdout", "stderr"]) child[stream].on("data", (text) => (demo[stream] += text));
  return demo;
}

function processesOf({ temporary }) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const seen = ["environ", "cmdline"].map((file) => readFileSync(`/proc/${pid}/${file}`, "utf8"));
      return seen.join().includes(temporary) ? [seen[1]] : [];
    } catch {
      return [];
    }
  });
}

test("the demo measures real handshakes, prints and draws them, serves a dashboard, and cleans up", async (t) => {
  const rtt = 40;
  const demo = startDemo(t, ["--rtt", String(rtt), "--impressions", "5"]);
  const link = await waitFor("the dashboard's address", () => {
    assert.equal(demo.child.exitCode, null, demo.stderr);
    return /Dashboard: (\S+)/.exec(demo.stdout)?.[1];
  });
  assert.match(demo.stderr, /initial congestion window 10.*5\/5/s);
  assert.match(demo.stdout, /p10.*p50.*p90.*tls13-mlkem/s);
  assert.match(readFileSync(join(demo.data, "box-plot.svg"), "utf8"), /^<svg.*tls13-mlkem/s);

  const { origin, hash } = new URL(link);
  const ask = (headers) => fetch(`${origin}/api/views/percentiles`, { headers });
  assert.equal((await ask({})).status, 401);
  assert.match(await (await ask({ authorization: `Bearer ${hash.slice(1)}` })).text(), /tls13-mlkem/);

  const answer = async (...args) =>
    JSON.parse((await cli([...args, "--format", "json", "--data", demo.data])).stdout);
  const rows = await answer("report");
  const roundTrips = {
    "rsa-rsa-gcm": 2,
    "ecdhe-rsa-gcm": 1,
    "ecdhe-ecdsa-gcm": 1,
    "tls13-x25519": 1,
    "tls13-x25519-aa": 1,
    "tls13-p256": 2,
    "tls13-mlkem": 1,
  };
  assert.deepEqual([rows.length, rows.filter(({ cold }) => cold).length], [9, 2]);
  for (const { browser, os } of rows) assert.deepEqual([browser, os], ["Chrome", "Linux"]);
  // Waiting for a core adds time, so it is an arm's fastest handshake that shows the link.
  const fastest = await answer(
    "sql",
    "SELECT suite, min(tls) AS ms FROM probes WHERE counted GROUP BY suite",
  );
  const measured = fastest.map(({ suite, ms }) => [suite, Math.floor(ms / rtt)]);
  assert.deepEqual(Object.fromEntries(measured), roundTrips, JSON.stringify(fastest));
  const counts = await answer("report", "round-trips");
  assert.equal(counts.length, 7);
  for (const row of counts)
    assert.equal(row.round_trips, row.note === "unclear" ? null : roundTrips[row.suite], JSON.stringify(row));
  // "Unclear" is the right verdict on a busy machine, but never on the same impressions without their delays.
  const store = await openStore(demo.data);
  await store
    .command(
      `INSERT INTO impressions SELECT * REPLACE (
         id + 1 AS id, 'undisturbed' AS study, false AS overloaded, (SELECT min(rtt) FROM impressions) AS rtt,
         arrayMap(suite -> {fastest:Array(Decimal32(1))}[indexOf({suites:Array(String)}, suite)], probe.suite) AS \`probe.tls\`)
       FROM impressions FINAL`,
      { suites: fastest.map(({ suite }) => suite), fastest: fastest.map(({ ms }) => ms) },
    )
    .finally(() => store.close());
  const clear = await answer("report", "round-trips", "--study", "undisturbed");
  assert.deepEqual(Object.fromEntries(clear.map((row) => [row.suite, row.round_trips])), roundTrips);

  assert.ok(processesOf(demo).length >= 2);
  demo.child.kill("SIGINT");
  assert.deepEqual(await demo.exited, [0, null]);
  assert.deepEqual([processesOf(demo), readdirSync(demo.temporary)], [[], []]);
});

test("a sweep that is stopped goes on where it was, and ends with every link measured alike", async (t) => {
  const data = scratchFolder();
  const study = join(data, "lossy.yaml");
  writeFileSync(
    study,
    "name: swept\nmethod: fetch\narms: [tls13-x25519, tls13-p256]\nlab: { rtt_ms: [20, 40] }",
  );
  const args = ["--study", study, "--bandwidth", "50", "--impressions", "5", "--parallel", "2", "--exit"];
  const sql = async (query) =>
    JSON.parse((await cli(["sql", query, "--format", "json", "--data", data])).stdout);

  const stopped = startDemo(t, args, data);
  await waitFor("the estimate", () =>
    /9 impressions to go, 2 at a time: about \d+ seconds/.test(stopped.stderr),
  );
  const [journal] = readdirSync(join(data, "sweeps"));
  await waitFor(
    "three impressions",
    () => readFileSync(join(data, "sweeps", journal), "utf8").split("\n").length > 3,
  );
  stopped.child.kill("SIGINT");
  await stopped.exited;
  assert.match(stopped.stderr, /Run the same command again/);
  assert.deepEqual([processesOf(stopped), readdirSync(stopped.temporary)], [[], []]);

  const resumed = startDemo(t, args, data);
  assert.deepEqual(await resumed.exited, [0, null], resumed.stderr);
  assert.match(resumed.stderr, /Going on .*: [3-9] impressions are stored/);
  assert.deepEqual(
    await sql(`SELECT study, link_rtt, bandwidth, count() AS n, floor(min(rtt), -1) AS measured,
                      countIf(progress <= length(probe.suite)) AS unfinished
               FROM impressions FINAL GROUP BY ALL ORDER BY link_rtt`),
    [20, 40].map((ms) => ({
      study: "swept-50mbit-sweep",
      link_rtt: ms,
      bandwidth: 50,
      n: 5,
      measured: ms,
      unfinished: 0,
    })),
  );
  assert.match(readFileSync(join(data, "curve.svg"), "utf8"), /^<svg.*Round trip/s);
  assert.deepEqual(readdirSync(join(data, "sweeps")), []);
});

test("killing a demo leaves no process", async (t) => {
  const demo = startDemo(t, ["--browsers", "webkit", "--impressions", "1000"]);
  await waitFor("the browser", () =>
    processesOf(demo).some((command) => command.includes("WebKitWebProcess")),
  );
  demo.child.kill("SIGKILL");
  await demo.exited;
  await waitFor("every process to end", () => processesOf(demo).length === 0, 10_000);
});
