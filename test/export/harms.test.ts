/** Stalls, failures, losses, weights and ladders, each with one viewer to hide. */

import assert from "node:assert/strict";
import { after, beforeEach, test } from "node:test";
import { listEntries } from "../../export/ledger.ts";
import { publicWarnings } from "../../export/warnings.ts";
import { studyOf } from "../server/fixture.ts";
import { exporter, filesOf, probe, viewers } from "./fixture.ts";

const { store, add, draft, plan, enter, reset } = await exporter();
after(() => store.close());
beforeEach(reset);

const everyone = { by: [] };
const left = (suite) => probe(suite, null, "abandoned");

test("one viewer's long wait is in no mean and no upper percentile", async () => {
  const tables = [];
  for (const ms of [900, 9000]) {
    await reset();
    await add(viewers(300), viewers(1, { probes: [probe("a", 30), probe("b", ms)] }));
    const { table } = await plan(everyone);
    tables.push([table("differences"), table("upper-percentiles")]);
  }
  assert.deepEqual(tables[0], tables[1]);
  const [[{ tail_diff, plain_mean_diff }], [{ p95_diff, p99_diff }]] = tables[0];
  assert.ok([plain_mean_diff, p95_diff, tail_diff].every(Number.isFinite));
  assert.ok(plain_mean_diff < 11 && p95_diff < 20 && tail_diff !== null);
  assert.equal(p99_diff, null);
});

test("no number counts one viewer who left", async () => {
  await add(viewers(300), viewers(1, { probes: [left("b"), left("a")] }));
  const { table, contents } = await plan(everyone);
  const [{ tried, breakage_diff }] = table("differences");
  assert.deepEqual([tried, breakage_diff], [300, 0]);
  assert.doesNotMatch(JSON.stringify(contents), /left_b|only_a|breakage_b"|:301\b/);
});

test("viewers who left at once stay in a revision, and hide nobody", async () => {
  await add(
    viewers(400),
    viewers(1, { country: "LI" }),
    viewers(60, { country: "LI", probes: [left("b"), left("a")] }),
  );
  const first = await enter(everyone);
  assert.equal(first.table("differences")[0].verdict, "fails_more");
  assert.deepEqual((await plan({}, { revise: 1 })).table("differences"), first.table("differences"));
  assert.ok((await plan({ ...everyone, country: ["DE"] })).table("differences")[0].n <= 351);
});

test("leaving during a probe that is withheld is not put down to the next arm", async () => {
  await add(viewers(300), viewers(40, { probes: [probe("a", 30), left("rare"), left("b")] }));
  assert.equal((await plan(everyone)).table("differences")[0].breakage_diff, 0);
});

test("in imported rows, the viewer left during the abandoned probe with the first position", async () => {
  const probes = [
    { ...left("a"), position: 1 },
    { ...left("b"), position: 0 },
  ];
  await add(viewers(300, { source: "imported" }), viewers(60, { source: "imported", probes }));
  assert.equal((await plan(everyone)).table("differences")[0].verdict, "fails_more");
});

test("a group that refuses an arm has its verdict, and is named as in no pair", async () => {
  await add(
    viewers(200, { browser: "Firefox" }),
    viewers(150, { probes: [probe("a", 30), probe("b", null, "refused")] }),
  );
  const { table, contents } = await plan({ by: ["browser"] });
  const { n, breakage_diff, verdict } = table("differences").find(({ browser }) => browser === "Chrome");
  assert.deepEqual([n, breakage_diff, verdict], [0, 1, "fails_more"]);
  assert.deepEqual(publicWarnings(contents), [
    "These groups are in no pair, so the delays leave them out: Chrome.",
  ]);
});

test("a weight never lands on a few viewers", async () => {
  const rows = ["de", "tv"].map((country) => ({ values: [country], weight: 0.5 }));
  const question = { weights: { name: "w.csv", dimensions: ["country"], rows } };
  await add(viewers(300));
  const without = await plan(question);
  await add(viewers(49, { country: "TV", probes: [probe("a", 900), probe("b", 4000)] }));
  assert.deepEqual((await plan(question)).contents, without.contents);
  assert.equal(without.table("differences")[0].uncovered_share, 0.5);
  assert.match(publicWarnings(without.contents).join(), /50.0% of the population in w.csv has no data/);
});

test("results under two initial windows stay apart, and a few under a third are withheld", async () => {
  await add(viewers(60, { initcwnd: 10 }), viewers(70, { initcwnd: 30 }), viewers(5, { initcwnd: 4 }));
  const { table, contents } = await plan(everyone);
  assert.deepEqual(
    table("differences").map(({ initcwnd, n }) => `${initcwnd} ${n}`),
    ["10 60", "30 70"],
  );
  assert.equal(contents.results[0].differences.rows[1].group, "initial window 30");
  await assert.rejects(plan(everyone, { rows: true }), /--pool initcwnd/);
  assert.equal((await plan({ ...everyone, pool: ["initcwnd"] })).table("differences")[0].n, 135);
});

test("a ladder of 32 arms, of which each viewer takes three, is released whole, with its curve", async () => {
  const padding_kb = Array.from({ length: 32 }, (_, rung) => rung + 1);
  const study = studyOf({
    arms: [
      { id: "a", suite: "tls13-x25519" },
      { id: "padded", suite: "tls13-x25519", padding_kb },
    ],
    ...{ control: "none", arms_per_impression: 4 },
  });
  await store.insert("revisions", [{ study: "trial", revision: "r1", settings: JSON.stringify(study) }]);
  const rung = (place) => probe(study.arms[1 + (place % 32)].id, place % 32 < 14 ? 35 : 55);
  await add(
    viewers(1280, { revision: "r1" }).map((viewer, index) => ({
      ...viewer,
      browser: `Browser ${index % 5}`,
      probes: [probe("a", 30), ...[0, 7, 19].map((step) => rung(index + step))],
    })),
  );
  const { table, folder } = await draft();
  assert.deepEqual(
    table("differences-overall").map(({ n, breakage_diff, verdict }) => [n, breakage_diff, verdict]),
    padding_kb.map(() => [120, 0, "slower"]),
  );
  assert.deepEqual(
    table("curves").map(({ x, cost_ms }) => [x, cost_ms]),
    [[0, 0], ...padding_kb.map((x) => [x, x <= 14 ? 5 : 25])],
  );
  const files = filesOf(folder);
  assert.match(files["figures/curve-padding_kb.vl.json"], /a round trip more from between 14 and 15 kB/);
  assert.match(files["methods-and-ethics.md"], /at most 4 arms.*not planned is neither a failure nor a loss/);
  const { contents } = await plan({}, { rows: true });
  assert.deepEqual(new Set(contents.results.at(-1).differences.rows.map(({ n }) => n)), new Set([120]));
});

test("a sweep over a relay has its curve, its link, the relay's warning and its kinds of arm", async () => {
  const quic = { id: "b", suite: "tls13-x25519", transport: "quic", session: "resumed" };
  const study = studyOf({ arms: [{ id: "a", suite: "tls13-x25519" }, quic], control: "none" });
  await store.insert("revisions", [{ study: "trial", revision: "r1", settings: JSON.stringify(study) }]);
  const over = (ms) => ({ link: "relay", link_rtt: ms, probes: [probe("a", 2 * ms), probe("b", ms)] });
  await add(...[50, 100].map((ms) => viewers(60, { source: "lab", revision: "r1", ...over(ms) })));
  const { table, folder } = await draft(everyone);
  assert.deepEqual(
    table("curves").map(({ x_name, x, cost_ms }) => `${x_name} ${x} ${cost_ms}`),
    ["rtt 50 -50", "rtt 100 -100"],
  );
  const files = filesOf(folder);
  for (const path of ["latex/differences-tls.tex", "figures/curve-rtt.vl.json", "methods-and-ethics.md"])
    for (const fact of [/Measured over a relay/, /relay, 50 \/ 100 ms/, /differ in transport/])
      assert.match(files[path], fact, path);
  assert.match(
    files["methods-and-ethics.md"],
    /over QUIC, resumed with 0-RTT.*HTTPS records in DNS.*session ticket/s,
  );
});

test("the list of drafts reads each record once", async (t) => {
  await add(viewers(60));
  await enter(everyone);
  const first = await listEntries(store);
  assert.match(first[0].selection, /Everyone together/);
  const query = t.mock.method(store, "query");
  assert.deepEqual(await listEntries(store), first);
  const rows = await Promise.all(query.mock.calls.map(({ result }) => result));
  assert.deepEqual(
    rows.flat().map((row) => "record" in row),
    [false],
  );
});
