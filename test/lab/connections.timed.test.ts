// QUIC, resumption and the initial window, in real browsers. They wait side by side, each in a lane of its own.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { fastest, labFor, probeOf, repeat } from "./fixture.ts";
import { kindsStudy, table } from "./kinds.ts";

const RTT = 100;
// The work at both ends, and the pacing of a long flight over QUIC, add up to 19 ms on a quiet machine.
const TOLERANCE_MS = 30;

const lab = await labFor(after, kindsStudy, { rttMs: RTT });

const viewers = [
  ...["chromium", "firefox", "chromium", "firefox"].map((name) => ({ kind: name, name, count: 3 })),
  { kind: "without QUIC", name: "webkit", count: 1 },
  { kind: "without UDP", name: "chromium", count: 1, conditions: { blocksUdp: true, initcwnd: 30 } },
];
const lanes = [lab, ...(await lab.otherLanes(viewers.length - 1))];
const browsers = await Promise.all(viewers.map(({ name }, index) => lanes[index].openBrowser(name)));
const seen = {};
await Promise.all(
  viewers.map(async ({ kind, count, conditions }, index) => {
    await lanes[index].setConditions({ rttMs: RTT, ...conditions });
    await setTimeout(index * 500);
    const impressions = await repeat(count, () => lanes[index].impress(browsers[index]));
    seen[kind] = [...(seen[kind] ?? []), ...impressions];
  }),
);

for (const name of ["chromium", "firefox"]) {
  test(`${name} takes the known round trips, and its probes count`, (t) => {
    const faults = [];
    for (const [id, [, connect, first_byte]] of Object.entries(table)) {
      const counted = seen[name].filter((impression) => probeOf(impression, id).outcome === "ok");
      const shown = seen[name].map((impression) => probeOf(impression, id));
      t.diagnostic(`${id}: ${shown.map((probe) => probe.first_byte ?? probe.outcome).join(", ")}`);
      if (counted.length < 0.8 * seen[name].length) faults.push(`${id}: ${counted.length} counted`);
      for (const [metric, trips] of Object.entries({ connect, first_byte })) {
        const ms = fastest(counted, id, { metric });
        if (trips && !(Math.abs(ms - trips * RTT) <= TOLERANCE_MS))
          faults.push(`${id}: ${metric} is ${ms} ms`);
      }
    }
    assert.deepEqual(faults, []);
  });
}

for (const kind of ["without QUIC", "without UDP"]) {
  test(`a viewer ${kind} shows as just that`, () => {
    for (const { suite, outcome } of seen[kind][0].probes.filter(({ suite }) => suite !== "tcp-14-resumed"))
      assert.equal(outcome, suite.startsWith("quic") ? "no_quic" : "ok", suite);
  });
}

test("a window of 30 holds the chain that overflows one of 10, and the row says which it was", () => {
  const [impression] = seen["without UDP"];
  assert.equal(Math.floor(probeOf(impression, "tcp-14").connect / RTT), 2);
  const { link, link_rtt, initcwnd, congestion } = impression;
  assert.deepEqual([link, link_rtt, initcwnd, congestion], ["packet", RTT, 30, "cubic"]);
  assert.equal(seen.chromium[0].initcwnd, 10);
});
