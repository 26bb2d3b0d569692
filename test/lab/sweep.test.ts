import assert from "node:assert/strict";
import { test } from "node:test";
import { describeLink, nameOf, recordOf, refusal } from "../../lab/conditions.ts";
import { quicTimeoutFor } from "../../lab/quic-timeout.ts";
import { Shaper } from "../../lab/shaper.ts";
import { combinations, curveOf, settingsOf } from "../../lab/sweep/combinations.ts";
import { pace } from "../../lab/sweep/pace.ts";
import { linkSettings } from "../../study/file/link-settings.ts";
import { loadStudy, parseStudy } from "../../study/file/load.ts";

const sweepOf = (settings) => combinations(linkSettings.parse(settings));

test("lists make every combination, named after what stays the same", () => {
  const sweep = sweepOf({ rtt_ms: "100 ms", loss_percent: "0, 0.5 %, 2%", initcwnd: ["10", "30"] });
  assert.deepEqual(
    sweep.map(({ rttMs, loss, initcwnd }) => `${rttMs} ${loss} ${initcwnd}`),
    ["100 0 10", "100 0 30", "100 0.5 10", "100 0.5 30", "100 2 10", "100 2 30"],
  );
  assert.equal(nameOf(sweep), "100ms-sweep");
  assert.match(describeLink("packet", sweep), /100 ms round trip, 0 \/ 0.5 \/ 2% loss, .* 10 \/ 30 segments/);
  assert.equal(nameOf(sweepOf({ jitter_ms: "0" })), "50ms");
  assert.equal(nameOf(sweepOf({ rtt_ms: "30", jitter_ms: "2" })), "30ms-jitter2");
});

test("an option wins over the study file, and a number over a profile", () => {
  const settings = settingsOf(
    parseStudy("name: a\nlab: { rtt_ms: 10, loss_percent: 1 }\nendpoints: { initcwnd: 20 }", "a.yaml"),
    linkSettings.parse({ profile: "3G", bandwidth_mbits: "500 kbps" }),
  );
  const [conditions] = combinations(settings);
  assert.deepEqual(recordOf("packet", conditions), {
    link: "packet",
    link_rtt: 300,
    bandwidth: 0.5,
    loss: 1,
    initcwnd: 20,
    congestion: "cubic",
  });
  assert.deepEqual(recordOf("relay", { rttMs: 20 }), { link: "relay", link_rtt: 20 });
});

test("a run ends with the study's curve, or with one along what was varied", () => {
  const along = (study, options) => curveOf(settingsOf(loadStudy(study), linkSettings.parse(options)))?.x;
  assert.equal(along("default", {}), undefined);
  assert.equal(along("default", { loss_percent: "0, 1" }), "loss");
  assert.equal(along("chain-size", { rtt_ms: "50, 100" }), "chain_bytes");
  assert.equal(along("packet-loss", { rtt_ms: "50, 100" }), "loss");
  assert.equal(along("packet-loss", { rtt_ms: "50, 100", loss_percent: "2" }), "rtt");
});

test("what a link cannot do is refused", () => {
  assert.equal(refusal("packet", { rttMs: 50, loss: 1, bandwidth: 1 }, true), undefined);
  assert.equal(refusal("relay", { rttMs: 50, jitterMs: 2, loss: 0 }, false), undefined);
  for (const [kind, conditions, hasQuic, reason] of [
    ["relay", {}, true, /QUIC arms need the packet link/],
    ["relay", { loss: 1 }, false, /only delays/],
    ["relay", { bandwidth: 1 }, false, /only delays/],
    ["packet", { initcwnd: 30 }, true, /Caddy's QUIC has a fixed/],
    ["packet", { congestion: "bbr" }, true, /Caddy's QUIC has a fixed/],
    ["packet", { queue: 5 }, false, /only for a bandwidth/],
    ["packet", { burst: 5 }, false, /need a loss rate/],
  ]) {
    assert.match(refusal(kind, { rttMs: 50, ...conditions }, hasQuic), reason);
  }
  assert.throws(() => sweepOf({ loss_percent: "0,5" }), /one number or several/);
  assert.throws(() => sweepOf({ loss_percent: ["0", "5", "1", "5"] }), /write a half as 0.5/);
  assert.throws(() => sweepOf({ initcwnd: "60" }), /from 1 to 40/);
  const many = Array.from({ length: 20 }, (_, index) => String(index + 1));
  assert.throws(() => sweepOf({ rtt_ms: many, loss_percent: many }), /over 200 links/);
});

test("losses have the rate and the length of burst that were asked for", () => {
  // Independent losses of 5% come 1 / 0.95 in a row.
  for (const [burst, length] of [
    [undefined, 1.053],
    [4, 4],
  ]) {
    const shaper = new Shaper({ rttMs: 0, loss: 5, burst }, "down", "seed");
    const fates = Array.from({ length: 100_000 }, () => shaper.loses());
    const lost = fates.filter(Boolean).length;
    const bursts = fates.filter((isLost, index) => isLost && !fates[index - 1]).length;
    assert.ok(Math.abs(lost / 5000 - 1) < 0.1, `${lost} lost`);
    assert.ok(Math.abs(lost / bursts / length - 1) < 0.08, `${lost / bursts} in a row`);
  }
});

test("lanes are as many as the cores, the memory and the work allow", () => {
  const { arms } = loadStudy("default");
  const lanes = (load, count, freeBytes = 1e11, rttMs = 100) =>
    pace(arms, { conditions: { rttMs: 100 }, ms: 5000, load }, Array(count).fill({ rttMs }), freeBytes).lanes;
  assert.deepEqual([lanes(0.13, 100), lanes(0.9, 100), lanes(0.11, 4), lanes(0.11, 100, 1e9)], [5, 1, 2, 2]);
  assert.ok(lanes(0.11, 100, 1e11, 300) > 10, "slower links leave room for more");
});

test("a slow or lossy link gives QUIC longer, and a study's own limit leaves its definitions as they were", () => {
  const text = "name: x\narms: [{ id: q, suite: tls13-mlkem, transport: quic, padding_kb: 40 }]";
  const study = parseStudy(text, "x.yaml");
  const limitOn = (settings) => quicTimeoutFor(study, sweepOf(settings));
  assert.equal(limitOn({ profile: "4g" }), undefined);
  assert.equal(limitOn({ profile: "fibre, satellite" }), 4000);
  assert.equal(limitOn({ rtt_ms: "150", loss_percent: "0, 10" }), 7000);
  assert.equal(limitOn({ loss_percent: "30" }), study.timeout_ms);
  const [patient] = parseStudy(`${text}\nquic_timeout_ms: 4 s`, "x.yaml").arms;
  assert.deepEqual(patient, { ...study.arms[0], quicTimeoutMs: 4000 });
});
