import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import { slotKinds } from "../../lab/publisher-page.ts";
import { waitFor } from "../wait-for.ts";
import { fastest, labFor, probeOf, repeat } from "./fixture.ts";

const RTT = 80;
const browsers = { chromium: "Chrome", firefox: "Firefox", webkit: "Safari" };

// WebKitGTK offers what the system's GnuTLS policy allows.
const gnutlsOffersDhe = execFileSync("gnutls-cli", ["--list", "--priority", "NORMAL"]).includes(
  "TLS_DHE_RSA",
);

// Round trips in the handshake for Chromium, Firefox and WebKitGTK. Null is a refusal.
const table = {
  "rsa-rsa-gcm": [2, 2, 2],
  "rsa-rsa": [2, 2, 2],
  "ecdhe-rsa": [2, 2, 2],
  "ecdhe-ecdsa": [null, null, 2],
  "ecdhe-rsa-gcm": [1, 2, 2],
  "ecdhe-ecdsa-gcm": [1, 2, 2],
  "dhe-rsa": [null, null, gnutlsOffersDhe ? 2 : null],
  "dhe-dsa": [null, null, null],
  "tls13-x25519": [1, 1, 1],
  "tls13-p256": [2, 1, 1],
  "tls13-mlkem": [1, 1, null],
  "tls13-mldsa": [2, null, null],
  // The first window of ten segments holds a chain padded by 9 kB, but not by 11.
  "chain-9": [1, 1, 1],
  "chain-11": [2, 2, 2],
  caddy: [1, 1, 1],
};
const custom = {
  "chain-9": "{ id: chain-9, suite: tls13-x25519, padding_kb: 9 }",
  "chain-11": "{ id: chain-11, suite: tls13-x25519, padding_kb: 11 }",
  caddy: "{ id: caddy, suite: tls13-x25519, engine: caddy }",
};
const arms = Object.keys(table).map((id) => custom[id] ?? id);
const lab = await labFor(
  after,
  `name: table\ncontrol: none\ncold_probes: false\ntimeout_ms: 60000\narms: [${arms}]`,
  { rttMs: RTT },
);

function assertRoundTrips(ms, trips, what) {
  assert.ok(
    ms >= trips * RTT - 2 && ms < trips * RTT + RTT / 2,
    `${what}: ${ms} ms is not ${trips} round trips`,
  );
}

const started = Date.now();
const lanes = [lab, ...(await lab.otherLanes(2))];
const opened = await Promise.all(Object.keys(browsers).map((name, index) => lanes[index].openBrowser(name)));
const seenBy = await Promise.all(
  opened.map(async (browser, index) => {
    const impressions = await repeat(3, (turn) => lanes[index].impress(browser, { slot: slotKinds[turn] }));
    await browser.close();
    return impressions;
  }),
);
const tookMs = Date.now() - started;

for (const [column, [name, family]] of Object.entries(browsers).entries()) {
  test(`${name} takes the known round trips and refusals, in every kind of slot`, () => {
    const impressions = seenBy[column];
    assert.ok(tookMs < lab.study.timeout_ms, "no refusal waited for the time-out");
    for (const [suite, row] of Object.entries(table)) {
      const trips = row[column];
      const outcomes = impressions.map((impression) => probeOf(impression, suite).outcome);
      assert.deepEqual(outcomes, Array(3).fill(trips ? "ok" : "refused"), suite);
      if (!trips) continue;
      assertRoundTrips(fastest(impressions, suite), trips, suite);
      assertRoundTrips(fastest(impressions, suite, { metric: "connect" }), trips + 1, `${suite} with TCP`);
    }
    assert.deepEqual(
      impressions.map(({ seen }) => seen),
      [null, null, false],
    );
    for (const { browser, rtt, coarse_clock, intercepted, bot } of impressions) {
      assert.deepEqual([browser, coarse_clock, intercepted, bot], [family, false, false, false]);
      assert.ok(rtt < 1.5 * RTT, `the round trip is estimated at ${rtt} ms`);
    }
    // An estimate is the shortest of many spans, so one mark that a busy browser set late can lower it.
    const [, middle] = impressions.map(({ rtt }) => rtt).sort((a, b) => a - b);
    assertRoundTrips(middle, 1, "the estimate of the round trip");
    const orders = new Set(impressions.map(({ probes }) => probes.map(({ suite }) => suite).join()));
    assert.equal(orders.size, 3);
  });
}

test("the endpoints' reports of refusals reach the probes that they belong to", async () => {
  const sql = `
    SELECT DISTINCT toString(failure) AS failure, count() AS n
    FROM (SELECT id, toUInt8(assumeNotNull(position)) AS position FROM impressions FINAL
          ARRAY JOIN probe.suite AS suite, probe.position AS position WHERE suite = 'dhe-dsa') AS refused
    JOIN (SELECT * FROM attempts FINAL) AS seen USING (id, position) GROUP BY failure`;
  const rows = await waitFor("nine reports", async () => {
    await Promise.all(lab.collectors.map((collector) => collector.flush()));
    const found = await lab.store.query(sql);
    return found[0]?.n === 9 && found;
  });
  assert.deepEqual(rows, [{ failure: "no_shared_parameters", n: 9 }]);
});

test("the fetch method, a port for each arm and the relay work in all three, and a relay hides the large chain", async (t) => {
  const text = `name: fetched
method: fetch
control: none
cold_probes: false
endpoints: { port_per_arm: true }
arms: [rsa-rsa-gcm, dhe-dsa, ${custom["chain-11"]}, ${custom.caddy}]`;
  const relayed = await labFor(t.after.bind(t), text, { rttMs: RTT, link: "relay" });
  for (const name of Object.keys(browsers)) {
    const browser = await relayed.openBrowser(name);
    const impressions = await repeat(3, (index) => relayed.impress(browser, { slot: slotKinds[index] }));
    await browser.close();
    assertRoundTrips(fastest(impressions, "rsa-rsa-gcm"), 2, name);
    assertRoundTrips(fastest(impressions, "chain-11"), 1, name);
    assertRoundTrips(fastest(impressions, "caddy"), 1, name);
    for (const impression of impressions) {
      assert.deepEqual([impression.method, probeOf(impression, "dhe-dsa").outcome], ["fetch", "refused"]);
    }
  }
});
