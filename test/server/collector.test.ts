import assert from "node:assert/strict";
import { appendFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import { HOUR_MS } from "../../common/durations.ts";
import { reportSecret } from "../../server/secrets.ts";
import { countRows, parseSegment } from "../../server/spool/segment.ts";
import { watchClock } from "../../server/steady-clock.ts";
import { StoreUnavailable } from "../../store/connection.ts";
import { openStore } from "../../store/open.ts";
import { Store } from "../../store/store.ts";
import { revisionOf } from "../../study/study.ts";
import { scratchFolder } from "../scratch.ts";
import {
  assertCountersAddUp,
  collectorFor,
  metric,
  probeOf,
  reportOf,
  studyOf,
  unlimited,
} from "./fixture.ts";

const store = await openStore(scratchFolder());
after(() => store.close());

const outcomes = "SELECT outcome, count() AS n FROM probes WHERE THIS_STUDY GROUP BY 1 ORDER BY 1";

/** The same store, behind an outage that lasts until `end()`. */
function outage() {
  let isOver = false;
  const away = new Store(store.layout, async () => {
    if (!isOver) throw new StoreUnavailable("The store is away.");
  });
  return { store: away, end: () => (isOver = true) };
}

test("a plan is counted, a partial beacon abandons the rest, and a late one replaces that", async (t) => {
  const { plan, beacon, query } = await collectorFor(t, store);
  const issued = await plan();
  assert.deepEqual(await query(outcomes), [{ outcome: "unreported", n: 9 }]);
  await beacon(issued, 3);
  assert.deepEqual(await query(outcomes), [
    { outcome: "ok", n: 3 },
    { outcome: "abandoned", n: 6 },
  ]);
  for (const count of [9, 9, 2]) assert.equal(await beacon(issued, count), 204);
  assert.deepEqual(await query(outcomes), [{ outcome: "ok", n: 9 }]);
});

test("a row holds what was settled at plan time, and only a campaign that the study lists", async (t) => {
  const { plan, post, beaconOf, query, study } = await collectorFor(t, store, { campaigns: ["spring"] });
  for (const asked of [
    { b: 1, c: "Spring", s: 0 },
    { b: 0, c: "someone@example.org" },
  ]) {
    await post("/beacon", beaconOf(await plan(asked)), { "user-agent": "another" });
  }
  const same = {
    revision: revisionOf(study),
    browser: "Chrome",
    browser_version: 140,
    os: "Windows",
    progress: 10,
  };
  assert.deepEqual(
    await query(
      `SELECT campaign, basis, seen, ${Object.keys(same)} FROM impressions FINAL WHERE THIS_STUDY ORDER BY 1`,
    ),
    [
      { campaign: "", basis: "consent", seen: null, ...same },
      { campaign: "spring", basis: "no_gdpr", seen: false, ...same },
    ],
  );
  const [{ settings }] = await query("SELECT settings FROM revisions WHERE THIS_STUDY");
  assert.equal(revisionOf(JSON.parse(settings)), revisionOf(study));
});

test("bodies of any content type are taken from any origin", async (t) => {
  const { plan, post, beaconOf } = await collectorFor(t, store);
  for (const type of ["text/plain;charset=UTF-8", "application/json", "application/x-www-form-urlencoded"]) {
    const issued = await plan({ b: 0 }, { "content-type": type });
    const { status, headers } = await post("/beacon", beaconOf(issued), { "content-type": type });
    assert.deepEqual(
      [status, headers.get("access-control-allow-origin"), headers.get("set-cookie")],
      [204, "*", null],
    );
  }
});

test("a replay changes nothing, even with other timings, and does not reach the disk", async (t) => {
  const { plan, beacon, query, collector } = await collectorFor(t, store);
  const issued = await plan();
  await beacon(issued, 9, 100);
  await collector.flush();
  const written = metric(await collector.metrics(), "spool_in_total");
  assert.equal(await beacon(issued, 9, 777), 204);
  assert.deepEqual(await query("SELECT DISTINCT tls FROM probes WHERE THIS_STUDY"), [{ tls: 100 }]);
  assert.equal(metric(await collector.metrics(), "spool_in_total"), written);
});

test("a probe counts once on another collector, in the next hour, after a restart and an edit", async (t) => {
  const first = await collectorFor(t, store);
  const [repeated, late] = [await first.plan(), await first.plan()];
  await first.beacon(repeated);
  const elsewhere = scratchFolder();
  cpSync(join(first.dataFolder, "secrets"), join(elsewhere, "secrets"), { recursive: true });
  await first.collector.close();

  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + HOUR_MS });
  const edited = { name: "renamed", arms: ["tls13-p256"], paused: true };
  for (const dataFolder of [first.dataFolder, elsewhere]) {
    const next = await collectorFor(t, store, edited, { dataFolder });
    for (const issued of [repeated, late])
      assert.equal((await next.post("/beacon", first.beaconOf(issued))).status, 204);
    await next.collector.close();
  }
  assert.deepEqual(await first.query(outcomes), [{ outcome: "ok", n: 18 }]);
});

test("no row is dated by a clock that has just jumped", async (t) => {
  const { plan, post, query, collector } = await collectorFor(t, store);
  for (const days of [365, -365]) {
    t.mock.timers.enable({ apis: ["Date"], now: Date.now() + days * 24 * HOUR_MS });
    assert.equal((await post("/plan", { b: 0 })).status, 204);
    assert.match(collector.readiness().problems.join(), /The clock has jumped/);
    t.mock.timers.reset();
    await plan();
  }
  const ages = "SELECT abs(now() - hour) < 7200 AS isToday FROM impressions WHERE study = {study:String}";
  assert.deepEqual(await query(ages), [{ isToday: 1 }, { isToday: 1 }]);
});

test("a clock that stays where it jumped to is believed after 15 minutes", (t) => {
  let up = 0;
  const hasJumped = watchClock(() => up);
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 24 * HOUR_MS });
  const after = (seconds) => {
    up += seconds;
    t.mock.timers.tick(seconds * 1000);
    return hasJumped();
  };
  assert.deepEqual([0, 899, 1, 1].map(after), [true, true, false, false]);
});

test("bad beacons are refused, counted by reason, and store nothing", async (t) => {
  const { plan, post, beaconOf, query, tallies, collector } = await collectorFor(t, store);
  const good = beaconOf(await plan());
  const stranger = await (await collectorFor(t, store)).plan();
  const cases = [
    [403, { ...good, t: stranger.t }],
    [403, { ...good, t: "" }],
    [400, { ...good, p: [...good.p, [1, 0]] }],
    [400, { ...good, p: [[0, 0, "", ["12", 13, 14, 15, 16]]] }],
    [400, "[".repeat(30_000)],
    [400, ""],
    [413, JSON.stringify(good) + " ".repeat(40_000)],
  ];
  for (const [status, body] of cases) assert.equal((await post("/beacon", body)).status, status);
  assert.equal((await post("/plan", { b: 7 })).status, 400);
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 2 * HOUR_MS + 1000 });
  assert.equal((await post("/beacon", good)).status, 403);
  assert.deepEqual(await tallies(), {
    "beacon forged": 2,
    "beacon mismatch": 1,
    "beacon malformed": 3,
    "beacon oversized": 1,
    "beacon expired": 1,
    "plan malformed": 1,
  });
  assert.deepEqual(await query(outcomes), [{ outcome: "unreported", n: 9 }]);
  assert.equal(metric(await collector.metrics(), "requests_ended_total"), 10);
  assertCountersAddUp(await collector.metrics());
});

test("a client that asks without waiting for answers is cut off, and its counts add up", async (t) => {
  const { collector, plan } = await collectorFor(t, store, { collector: unlimited });
  const socket = connect(collector.port, "127.0.0.1").on("error", () => {});
  socket.write('POST /plan HTTP/1.1\r\nHost: x\r\nContent-Length: 7\r\n\r\n{"b":0}'.repeat(20_000));
  await new Promise((resolve) => socket.resume().on("close", resolve));
  await plan();
  assert.ok(metric(await collector.metrics(), "requests_received_total") < 2000);
  assertCountersAddUp(await collector.metrics());
});

test("a viewer with GPC or with no basis leaves nothing, not even a tally", async (t) => {
  const { post, plan, beaconOf, query, tallies, collector, study } = await collectorFor(t, store);
  assert.equal((await post("/plan", { b: 0 }, { "sec-gpc": "1" })).status, 204);
  assert.equal((await post("/plan", { b: 2 })).status, 204);
  assert.deepEqual([await query(outcomes), await tallies()], [[], {}]);
  collector.setStudy(studyOf({ name: study.name, consent: { no_signal_basis: "Outside the EEA" } }));
  const issued = await plan({ b: 2 }, { "sec-gpc": "0" });
  await post("/beacon", beaconOf(issued), { "sec-gpc": "1" });
  assert.deepEqual(await query(outcomes), [{ outcome: "unreported", n: 9 }]);
});

test("repeat viewers and bots are counted, and left out of results", async (t) => {
  const { post, plan, beacon, query } = await collectorFor(t, store);
  assert.equal((await post("/plan", { b: 0, s: 1 })).status, 204);
  await beacon(await plan({ b: 0 }, { "user-agent": "Mozilla/5.0 (compatible; Googlebot/2.1)" }));
  assert.deepEqual(
    await query(
      "SELECT bot, seen, length(probe.suite) AS probes FROM impressions FINAL WHERE THIS_STUDY ORDER BY 1",
    ),
    [
      { bot: false, seen: true, probes: 0 },
      { bot: true, seen: null, probes: 9 },
    ],
  );
  assert.deepEqual(await query("SELECT 1 FROM probes WHERE THIS_STUDY AND counted"), []);
});

test("plans hold only served arms, and stop for a pause, a sample or silent endpoints", async (t) => {
  const { post, plan, collector, study, tallies } = await collectorFor(t, store);
  const { definition } = study.arms[1];
  collector.acceptReport(reportOf(study, { serving: [definition] }));
  assert.deepEqual(
    (await plan()).u.map((url) => probeOf(url).definition),
    [definition, definition],
  );
  collector.acceptReport(reportOf(study, { serving: [] }));
  for (const settings of [{}, { paused: true }, { sample: 0 }]) {
    collector.setStudy(studyOf({ name: study.name, ...settings }));
    assert.equal((await post("/plan", { b: 0 })).status, 204);
  }
  assert.deepEqual(await tallies(), { "plan no_endpoints": 1, "plan paused": 1, "plan sampled_out": 1 });
});

test("a failed attempt reaches its impression through any collector, and a made-up one goes nowhere", async (t) => {
  const first = await collectorFor(t, store);
  const { ticket } = probeOf((await first.plan()).u[4]);
  await first.collector.flush();
  const dataFolder = scratchFolder();
  cpSync(join(first.dataFolder, "secrets"), join(dataFolder, "secrets"), { recursive: true });
  const second = await collectorFor(t, store, { name: first.study.name }, { dataFolder });
  const attempts = [ticket, ticket, `${ticket.slice(0, 6)}zz${ticket.slice(8)}`, "x"].map((text) => ({
    ticket: text,
    position: 4,
    failure: "client_alert",
  }));
  const send = async (secret, body) =>
    (await second.post("/endpoint-report", body, { authorization: `Bearer ${secret}` })).status;
  const report = reportOf(first.study, { attempts });
  assert.equal(await send("wrong", report), 401);
  assert.equal(await send(reportSecret(dataFolder), { attempts: 1 }), 400);
  assert.equal(await send(reportSecret(dataFolder), report), 204);
  const sql =
    "SELECT position, failure, (study, hour, id) IN (SELECT study, hour, id FROM impressions) AS joins FROM attempts FINAL WHERE THIS_STUDY";
  assert.deepEqual(await second.query(sql), [{ position: 4, failure: "client_alert", joins: 1 }]);
});

test("a check needs the secret, ignores a pause, and reaches no impression", async (t) => {
  const { plan, post, beacon, query, tallies, dataFolder } = await collectorFor(t, store, { paused: true });
  assert.equal((await post("/plan", { b: 0 }, { authorization: "Bearer wrong" })).status, 401);
  const issued = await plan({ b: 0 }, { authorization: `Bearer ${reportSecret(dataFolder)}` });
  assert.deepEqual([issued.check.address, await beacon(issued, 0)], ["127.0.0.1", 204]);
  const checks = await query("SELECT toString(id) AS id, progress FROM checks FINAL WHERE THIS_STUDY");
  assert.deepEqual(checks, [{ id: issued.check.id, progress: 1 }]);
  assert.deepEqual([await query(outcomes), await tallies()], [[], {}]);
});

test("a fault in the collector is counted, and logged without its message", async (t) => {
  const onImpression = () => assert.fail("canary 203.0.113.9");
  const { post, log, tallies } = await collectorFor(t, store, {}, { onImpression });
  assert.equal((await post("/plan", { b: 0 })).status, 500);
  assert.deepEqual(await tallies(), { "plan error": 1 });
  assert.match(log.join(), /^A plan failed with AssertionError at .*collector\.test\.ts:\d+/);
  assert.doesNotMatch(log.join(), /canary/);
});

test("the flood cap follows forwarded addresses only from a trusted proxy", async (t) => {
  async function statuses(trusted_proxies, addresses) {
    const collector = { ...unlimited, trusted_proxies, plans_per_address_per_minute: 2 };
    const { post, log } = await collectorFor(t, store, { collector });
    const answers = [];
    for (const address of addresses)
      answers.push((await post("/plan", { b: 0 }, { "x-forwarded-for": address })).status);
    return [answers.join(" "), log.length];
  }
  const three = ["203.0.113.1", "203.0.113.2", "203.0.113.3"];
  assert.deepEqual(await statuses([], three), ["200 200 429", 1]);
  assert.deepEqual(await statuses("::1, 127.0.0.1", three), ["200 200 200", 0]);
  const spoofed = three.map((claim) => `${claim}, 198.51.100.7, 10.1.2.3`);
  assert.deepEqual(await statuses(["127.0.0.0/8", "10.0.0.0/8"], [...spoofed, three[0]]), [
    "200 200 429 200",
    0,
  ]);
});

test("a burst turns away whole impressions, and counts each", async (t) => {
  const { post, query, tallies } = await collectorFor(t, store, { collector: { probes_per_second: 20 } });
  const answers = await Promise.all(Array.from({ length: 60 }, () => post("/plan", { b: 0 })));
  const admitted = answers.filter(({ status }) => status === 200).length;
  assert.ok(admitted > 0 && admitted < 30, `${admitted} were let in`);
  assert.deepEqual(await tallies(), { "plan busy": 60 - admitted });
  assert.deepEqual(await query(outcomes), [{ outcome: "unreported", n: admitted * 9 }]);
});

test("as the spool fills in an outage, plans stop first, and every acknowledged beacon is stored later", async (t) => {
  const away = outage();
  const { post, beacon, query, tallies, collector, study } = await collectorFor(
    t,
    store,
    { collector: { ...unlimited, spool_mb: 1 } },
    { store: away.store },
  );
  const plans = [];
  while (collector.readiness().ready) {
    collector.acceptReport(reportOf(study));
    const answers = await Promise.all(Array.from({ length: 50 }, () => post("/plan", { b: 0 })));
    plans.push(...answers.filter(({ status }) => status === 200).map(({ text }) => JSON.parse(text)));
  }
  assert.equal((await post("/plan", { b: 0 })).status, 503);
  let acknowledged = 0;
  for (let at = 0; at < plans.length; at += 50) {
    const answers = await Promise.all(plans.slice(at, at + 50).map((plan) => beacon(plan)));
    acknowledged += answers.filter((status) => status === 204).length;
  }
  assert.ok(
    acknowledged > plans.length / 2 && acknowledged < plans.length,
    `${acknowledged} of ${plans.length}`,
  );
  assertCountersAddUp(await collector.metrics());
  away.end();
  assert.deepEqual((await query(outcomes))[0], { outcome: "ok", n: acknowledged * 9 });
  assert.equal((await tallies())["beacon backlog"], plans.length - acknowledged);
  assert.equal(collector.readiness().ready, true);
});

test("a torn tail and a damaged frame cost no other row, and a newer spool is refused", async (t) => {
  const first = await collectorFor(t, store, {}, { store: outage().store });
  for (const tls of [101, 102, 103]) await first.beacon(await first.plan(), 1, tls);
  await assert.rejects(first.collector.close(), /away/);
  const spool = join(first.dataFolder, "spool");
  const paths = readdirSync(spool)
    .filter((name) => name.endsWith(".v2"))
    .sort()
    .map((name) => join(spool, name));
  const bytes = readFileSync(paths[0]);
  bytes[24] ^= 1;
  writeFileSync(paths[0], bytes);
  appendFileSync(paths.at(-1), bytes.subarray(0, 30));

  const { dataFolder } = first;
  const second = await collectorFor(t, store, { name: first.study.name }, { dataFolder });
  assert.deepEqual(
    await second.query("SELECT tls FROM probes WHERE THIS_STUDY AND outcome = 'ok' ORDER BY 1"),
    [{ tls: 101 }, { tls: 102 }, { tls: 103 }],
  );
  assert.match(second.log.join(), /torn or damaged/);
  assertCountersAddUp(await second.collector.metrics());
  await second.collector.close();
  assert.deepEqual(readdirSync(spool), ["set-aside"]);
  writeFileSync(join(spool, "1.v3"), "");
  await assert.rejects(collectorFor(t, store, {}, { dataFolder }), /newer release/);
});

test("a row that ClickHouse rejects is set aside, blocks nothing, and can be put back", async (t) => {
  await store.command("ALTER TABLE impressions ADD CONSTRAINT fussy CHECK campaign != 'odd'");
  const { plan, query, collector, dataFolder, study } = await collectorFor(t, store, { campaigns: ["odd"] });
  for (const c of ["", "", "odd", "", ""]) await plan({ b: 0, c });
  const count = "SELECT count() AS n FROM impressions FINAL WHERE THIS_STUDY";
  assert.deepEqual(await query(count), [{ n: 4 }]);
  assert.equal(metric(await collector.metrics(), 'spool_out_total{fate="set_aside"}'), 1);
  assertCountersAddUp(await collector.metrics());
  await collector.close();

  const aside = join(dataFolder, "spool/set-aside");
  assert.deepEqual(
    readdirSync(aside).map((name) => countRows(parseSegment(readFileSync(join(aside, name))).batches)),
    [1],
  );
  await store.command("ALTER TABLE impressions DROP CONSTRAINT fussy");
  cpSync(aside, join(dataFolder, "spool"), { recursive: true });
  assert.deepEqual(await (await collectorFor(t, store, { name: study.name }, { dataFolder })).query(count), [
    { n: 5 },
  ]);
});

test("ClickHouse syncs each part that it is given", async (t) => {
  const { plan, collector } = await collectorFor(t, store);
  const syncs = async () =>
    (await store.query("SELECT sum(value) AS n FROM system.events WHERE event = 'FileSync'"))[0].n;
  await collector.flush();
  const before = await syncs();
  await plan();
  await collector.flush();
  assert.ok((await syncs()) >= before + 3);
});

test("no file of the store is left holding one viewer, whose time it would give away", async (t) => {
  const own = await openStore(scratchFolder());
  const { collector, plan } = await collectorFor(t, own);
  t.after(() => own.close());
  for (let viewer = 0; viewer < 3; viewer++) await plan().then(collector.flush);
  await collector.close();
  const parts = await own.parts("impressions");
  assert.equal(
    parts.reduce((sum, { rows }) => sum + rows, 0),
    3,
  );
  assert.equal(parts.length, new Set(parts.map(({ partition_id }) => partition_id)).size);
});
