import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { parseAccount } from "../../study/account.ts";
import { defineArm } from "../../study/arm.ts";
import { evidenceOf } from "../../study/evidence.ts";
import { expectationsOf } from "../../study/expectations.ts";
import { loadStudy } from "../../study/file/load.ts";
import { judgeImpression } from "../../study/judge.ts";
import { planProbes } from "../../study/plan.ts";
import { parseProbeHostname, probeUrl } from "../../study/probe-address.ts";
import { beforeProbe } from "../../study/probe-needs.ts";
import { outcomes } from "../../study/rows.ts";
import { judge } from "./fixture.ts";

const study = loadStudy("default");
const arm = study.arms[3];
const planOf = (count) => Array(count).fill({ arm, cold: false });
const account = (rest = "false,false,875,50,false") => `tls1.3,TLS_AES_128_GCM_SHA256,${rest}`;
const loaded = (tls, line = account()) => [0, 0, line, [5, 55, 55 + tls, 200, 250.4]];
const outcomesOf = (results, count = results.length) =>
  judge(planOf(count), results).probes.map(({ outcome }) => outcome);

for (const [situation, marks, outcome, tls = null, connect = null] of [
  ["a fresh handshake", [12, 40.04, 95.2], "ok", 55.2, 83.2],
  ["a zero secure mark", [12, 0, 95], "ok", null, 83],
  ["equal marks", [12, 12, 12], "reused"],
  ["a secure mark at fetchStart on a reused socket", [12, 9, 12], "reused"],
  ["an end before the secure mark", [12, 99, 95], "implausible"],
  ["a secure mark before the start", [12, 5, 95], "implausible"],
  ["a negative sentinel", [-1, -1, -1], "implausible"],
  ["a huge sentinel", [12, 40, 2 ** 32 - 1], "implausible"],
  ["hours", [12, 40, 7_200_000], "implausible"],
  ["withheld marks", [0, 0, 0], "no_timing"],
  ["missing marks", [null, null, null], "no_timing"],
]) {
  test(`${situation}: ${outcome}`, () => {
    const [probe] = judge(planOf(1), [[0, 0, account(), [...marks, 0, 0]]]).probes;
    assert.deepEqual([probe.outcome, probe.tls, probe.connect], [outcome, tls, connect]);
  });
}

for (const [situation, later, first, last] of [
  ["in order", [96, 150, 180.5], 138, 168.5],
  ["from an older script", [96, 150], 138, null],
  ["not yet set", [96, 150, 0], 138, null],
  ["before the handshake's end", [96, 80, 85], null, null],
  ["the wrong way round", [96, 150, 149], 138, null],
]) {
  test(`the first and last byte, with marks that are ${situation}`, () => {
    const [probe] = judge(planOf(1), [[0, 0, account(), [12, 40, 95, ...later]]]).probes;
    assert.deepEqual([probe.outcome, probe.first_byte, probe.last_byte], ["ok", first, last]);
  });
}

test("only a fresh, full handshake on the intended configuration counts", () => {
  const results = [
    loaded(51),
    loaded(51, account("true,false,875,50,false")),
    loaded(51, account("false,true,875,50,false")),
    loaded(51, "tls1.3,TLS_CHACHA20_POLY1305_SHA256,false,false,875,50,false"),
    loaded(51, "Blocked by your administrator"),
    loaded(51, account("false,,875,,")),
    loaded(1e7),
  ];
  assert.deepEqual(outcomesOf(results), [
    "ok",
    "resumed",
    "reused",
    "mismatch",
    "mismatch",
    "ok",
    "implausible",
  ]);
});

test("probes with no result are abandoned after a beacon, and unreported without one", () => {
  assert.deepEqual(
    outcomesOf(
      [
        [1, 0],
        [2, 0],
        [3, 0],
      ],
      4,
    ),
    ["refused", "timed_out", "blocked", "abandoned"],
  );
  assert.deepEqual(outcomesOf(null, 2), ["unreported", "unreported"]);
});

test("a probe in a hidden tab keeps its timing but is marked, and its failure is not the arm's", () => {
  const { probes } = judge(planOf(2), [loaded(51).with(1, 1), [2, 1]]);
  assert.deepEqual(
    probes.map(({ outcome, tls }) => [outcome, tls]),
    [
      ["hidden", 51],
      ["hidden", null],
    ],
  );
});

test("the endpoint's state at the first probe marks the impression, however long the rest take", () => {
  const flag = (...states) =>
    judge(
      planOf(3),
      states.map((state) => loaded(51, account(`false,false,875,50,${state}`))),
    ).overloaded;
  assert.deepEqual(
    [flag(true, false, false), flag("", true, false), flag(false, true, true)],
    [true, true, false],
  );
});

test("handshakes far shorter than the round trip show a proxy; a stray one shows a preconnect", () => {
  assert.equal(judge(planOf(3), [loaded(3), loaded(2), loaded(4)]).intercepted, true);
  const stray = [loaded(51), loaded(2), loaded(102)];
  assert.deepEqual(outcomesOf(stray), ["ok", "implausible", "ok"]);
  const { intercepted, rtt } = judge(planOf(3), stray);
  assert.deepEqual({ intercepted, rtt }, { intercepted: false, rtt: 50 });
});

test("a handshake that a preconnect had already begun is not counted, though the relay's looks the same", () => {
  const results = [loaded(51), [0, 0, account(), [55, 55, 95, 200, 250]]];
  assert.deepEqual(outcomesOf(results), ["ok", "reused"]);
  assert.equal(judge(planOf(2), results, { relayed: true }).probes[1].tls, 40);
});

test("a handshake with no time for TCP is judged by the arm's expectations", () => {
  const expects = { ...expectationsOf(arm), roundTrips: { transport: 0, tls: 1 } };
  const evidence = evidenceOf([0, 0, account(), [55, 55, 106, 200, 250]]);
  assert.equal(judgeImpression([{ arm: { ...arm, expects }, cold: false }], [evidence]).probes[0].tls, 51);
});

test("a very short link is not taken for a proxy", () => {
  const result = [0, 0, account("false,false,875,3,false"), [1, 2, 3, 4, 8]];
  assert.equal(judge(planOf(1), [result]).intercepted, false);
});

test("whatever a browser sends, each probe has one outcome, and kept timings are plausible", () => {
  const mark = fc.option(fc.oneof(fc.double({ noNaN: true }), fc.integer({ min: -2, max: 300 })));
  const line = fc.oneof(fc.constant(account()), fc.string());
  const result = fc.tuple(
    fc.constantFrom(0, 0, 0, 1, 2, 3),
    fc.nat(1),
    line,
    fc.array(mark, { minLength: 5, maxLength: 5 }),
  );
  const property = fc.property(fc.array(result, { maxLength: 6 }), (results) => {
    const { probes } = judge(planOf(6), results);
    assert.equal(probes.length, 6);
    for (const { outcome, tls, connect } of probes) {
      assert.ok(outcomes.includes(outcome));
      if (outcome === "ok") assert.ok(connect >= (tls ?? 0) && connect <= 60_000 && (tls ?? 0) >= 0);
      else if (outcome !== "hidden") assert.deepEqual([tls, connect], [null, null]);
    }
  });
  fc.assert(property, { seed: 2, numRuns: 2000 });
});

test("no free text gets out of an account", () => {
  const parsed = parseAccount(Array(7).fill("203.0.113.9").join());
  assert.deepEqual(Object.values(parsed), ["other", "other", null, null, null, null, null, null, null]);
});

test("cold probes go first, and each arm takes each later place equally often", () => {
  const draws = fc.sample(fc.integer({ min: 0, max: 2 ** 30 - 1 }), {
    seed: 3,
    numRuns: 63_000,
    unbiased: true,
  });
  const counts = new Map();
  for (let round = 0; round < 7000; round++) {
    const plan = planProbes(study, study.arms, () => draws.pop() / 2 ** 30);
    assert.deepEqual(
      plan.map(({ cold }) => cold),
      [true, true, ...Array(7).fill(false)],
    );
    for (const [place, { arm, cold }] of plan.entries()) {
      if (!cold) counts.set(arm.id + place, (counts.get(arm.id + place) ?? 0) + 1);
    }
  }
  assert.equal(counts.size, 49);
  for (const count of counts.values()) assert.ok(Math.abs(count - 1000) < 120, `${count} of about 1000`);
});

test("a probe's address names its arm, on one port or on a port for each", () => {
  const url = new URL(probeUrl(study, arm, "abc1", 4));
  assert.equal(url.port, "8443");
  assert.deepEqual(parseProbeHostname("probe.localhost", url.hostname), {
    ticket: "abc1",
    position: 4,
    definition: arm.definition,
  });
  assert.equal(parseProbeHostname("other.localhost", url.hostname), undefined);
  const spread = { ...study, endpoints: { ...study.endpoints, port_per_arm: true } };
  assert.equal(new URL(probeUrl(spread, arm, "abc1", 4)).port, "8446");
});

const kind = (settings) => defineArm("kind", "tls13-x25519", settings);
const [quic, resumed] = [kind({ transport: "quic" }), kind({ session: "resumed" })];
const early = kind({ transport: "quic", session: "resumed" });
const told = (wasResumed, transport, wasEarly = false) =>
  account(`${wasResumed},false,875,,false,${transport},${wasEarly}`);
const overTcp = [0, 0, told(false, "tcp"), [5, 105, 205, 205, 305, 305]];
const overQuic = [0, 0, told(false, "quic"), [5, 5, 105, 105, 205, 205]];
const judgeArms = (arms, results) =>
  judge(
    arms.map((arm) => ({ arm, cold: false })),
    results,
  );

for (const [situation, armOfProbe, line, marks, outcome, connect = null, firstByte = null] of [
  ["QUIC, whose tls equals its connect", quic, overQuic[2], overQuic[3], "ok", 100, 200],
  ["QUIC that Firefox did not time", quic, overQuic[2], [105, 105, 105, 105, 205], "no_timing"],
  ["a QUIC arm that went over TCP", quic, overTcp[2], overTcp[3], "mismatch"],
  ["a TCP arm that went over QUIC", arm, overQuic[2], overQuic[3], "mismatch"],
  ["a resumed session", resumed, told(true, "tcp"), overTcp[3], "ok", 200, 300],
  [
    "a ticket that Firefox took for the answer",
    resumed,
    told(true, "tcp"),
    [5, 105, 205, 205, 206, 305],
    "ok",
    200,
    300,
  ],
  [
    "the same, before a payload",
    kind({ session: "resumed", payloadBytes: 50_000 }),
    told(true, "tcp"),
    [5, 105, 205, 205, 206, 505],
    "ok",
    200,
  ],
  ["a session that was not resumed", resumed, overTcp[2], overTcp[3], "mismatch"],
  ["0-RTT in Chromium", early, told(true, "quic", true), [5, 5, 105, 105, 106], "ok", 100, 101],
  ["0-RTT in Firefox", early, told(true, "quic", true), [5, 5, 5, 5, 106], "ok", 0, 101],
  [
    "0-RTT answered within the handshake",
    early,
    told(true, "quic", true),
    [5, 5, 108, 5, 106],
    "ok",
    null,
    101,
  ],
  ["QUIC resumed without 0-RTT", early, told(true, "quic"), overQuic[3], "mismatch"],
]) {
  test(`${situation}: ${outcome}`, () => {
    const { probes, rtt, intercepted } = judgeArms([arm, armOfProbe], [overTcp, [0, 0, line, marks]]);
    assert.deepEqual(
      [probes[1].outcome, probes[1].connect, probes[1].first_byte],
      [outcome, connect, firstByte],
    );
    assert.deepEqual([probes[0].outcome, rtt, intercepted], ["ok", 100, false]);
  });
}

test("a QUIC probe's failure is its arm's only if the viewer has QUIC", () => {
  const ends = (results) => judgeArms([arm, quic, quic], results).probes.map(({ outcome }) => outcome);
  const [refused, timedOut] = [1, 2].map((status) => [status, 0]);
  assert.deepEqual(ends([refused, refused, timedOut]), ["refused", "no_quic", "no_quic"]);
  assert.deepEqual(ends([overTcp, timedOut, overQuic]), ["ok", "timed_out", "ok"]);
  const distant = ([status, hidden, line, marks]) => [status, hidden, line, marks.map((mark) => mark * 7)];
  assert.deepEqual(ends([distant(overTcp), refused, distant(overQuic)]), ["ok", "not_served", "ok"]);
  const patient = { ...quic, quicTimeoutMs: 5000 };
  const { probes } = judgeArms([arm, patient, patient], [distant(overTcp), refused, distant(overQuic)]);
  assert.equal(probes[1].outcome, "refused");
});

test("a resumed probe is primed at its own hostname, and any probe waits for a QUIC connection to close", () => {
  const url = "https://t-1-00000000.probe.example:8443/";
  assert.equal(beforeProbe(quic, url, [quic, arm]), undefined);
  assert.deepEqual(beforeProbe(arm, url, [arm, early]), [2250]);
  assert.deepEqual(beforeProbe(arm, url, [{ ...quic, quicTimeoutMs: 5000 }]), [5250]);
  assert.deepEqual(beforeProbe(resumed, url, []), [0, `${url}prime`, 100]);
  assert.deepEqual(beforeProbe(early, url, [quic]), [2250, `${url}prime`, 2250]);
});
