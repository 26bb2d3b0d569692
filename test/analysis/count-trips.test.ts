import assert from "node:assert/strict";
import { test } from "node:test";
import { COUNT_QUANTILES, countTrips } from "../../analysis/statistics/count-trips.ts";
import { seeded } from "../../bench/synthetic/random.ts";

const truth = [2, 1, 1, 1, 1, 2, 1];
const random = seeded(1).uniform;

function quantile(sorted, share) {
  const at = (sorted.length - 1) * share;
  return sorted[Math.floor(at)] + (at % 1) * (sorted[Math.ceil(at)] - sorted[Math.floor(at)]);
}

/** The shares of right and of wrong counts, when each handshake also waits `wait` round trips on average. */
function simulate(n, wait, runs = 2000) {
  const verdicts = Array.from({ length: runs }).flatMap(() => {
    const arms = truth.map((trips) => {
      const timings = Array.from({ length: n }, () => trips + 0.05 - wait * Math.log(random()));
      timings.sort((a, b) => a - b);
      return { n, ratios: COUNT_QUANTILES.map((share) => quantile(timings, share)) };
    });
    return arms.map((arm, index) => (countTrips(arm, arms) ?? Number.NaN) - truth[index]);
  });
  const share = (is) => verdicts.filter(is).length / verdicts.length;
  return { right: share((error) => error === 0), wrong: share((error) => Math.abs(error) > 0) };
}

test("a quiet run gives every count", () => {
  for (const n of [3, 5, 30]) assert.deepEqual(simulate(n, 0.05), { right: 1, wrong: 0 });
});

test("a disturbed run gives the right count or, nearly always, none", (t) => {
  for (const n of [5, 30]) {
    for (const wait of [0.3, 0.6, 1, 2, 4]) {
      const { right, wrong } = simulate(n, wait);
      t.diagnostic(`n = ${n}, waiting ${wait} round trips: ${right} right, ${wrong} wrong`);
      // Over 10,000 runs, the worst case with five timings is wrong in about 0.3%.
      assert.ok(wrong < (n === 5 ? 0.005 : 0.001));
    }
  }
});

test("two timings give no count, and do not hide that of another arm", () => {
  const [few, many] = [2, 50].map((n) => ({ n, ratios: [2, 2, 2, 2] }));
  assert.deepEqual([countTrips(few, [few, many]), countTrips(many, [few, many])], [null, 2]);
});
