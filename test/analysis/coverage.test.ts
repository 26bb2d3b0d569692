// Seeded simulations. Each bound leaves about three standard errors of room around the promised rate.
import assert from "node:assert/strict";
import { test } from "node:test";
import { histogramOf } from "../../analysis/statistics/histogram.ts";
import { meanInterval, plainMean } from "../../analysis/statistics/means.ts";
import { differenceOf, verdictLevel } from "../../analysis/statistics/paired.ts";
import { pairsNeeded, triesNeeded } from "../../analysis/statistics/power.ts";
import {
  netInterval,
  netOf,
  proportionInterval,
  signsOf,
  tallyOf,
} from "../../analysis/statistics/proportions.ts";
import { quantileShifts } from "../../analysis/statistics/shifts.ts";
import { weighted } from "../../analysis/statistics/weighted.ts";
import { drawPairs } from "../../bench/synthetic/pairs.ts";
import { rateOf, seeded } from "../../bench/synthetic/random.ts";

const worlds = {
  "a small cost on a fine clock": { jitter: 0.1, costMs: 1, paying: 0, clockMs: 0.1 },
  "nearly all ties on a 1 ms clock": { jitter: 0.003, costMs: 0.3, paying: 0, clockMs: 1 },
  "a fifth of viewers pay a round trip": { jitter: 0.03, costMs: 0.3, paying: 0.2, clockMs: 1 },
  "everyone pays a round trip": { jitter: 0.05, costMs: 0, paying: 1, clockMs: 0.1 },
};

function estimates({ a, b, differences }) {
  const { median, mean } = differenceOf(histogramOf(differences), { margin: 0 });
  const [p75, p90] = quantileShifts([{ weight: 1, data: { a, b } }], [0.75, 0.9]);
  const slowed = differences.filter((difference, index) => 2 * difference > a[index]).length;
  const share = { value: slowed / a.length, interval: proportionInterval(slowed, a.length) };
  return { median, mean, p75, p90, share };
}

for (const [name, world] of Object.entries(worlds)) {
  test(`95% intervals cover the truth: ${name}`, (t) => {
    const random = seeded(1);
    const truths = estimates(drawPairs(world, 500_000, random));
    for (const n of [60, 600]) {
      const runs = Array.from({ length: 400 }, () => estimates(drawPairs(world, n, random)));
      const rates = Object.entries(truths).map(([statistic, { value }]) => {
        const covered = runs
          .map((run) => run[statistic].interval)
          .filter(([low, high]) => low <= value && value <= high);
        assert(
          covered.length / runs.length >= 0.92,
          `${statistic} at n = ${n}: ${covered.length} of ${runs.length}`,
        );
        return `${statistic} ${(100 * covered.length) / runs.length}%`;
      });
      t.diagnostic(`n = ${n}: ${rates.join(", ")}`);
    }
  });
}

test("with no true difference, a verdict of one is rare, also among 20 comparisons", (t) => {
  const random = seeded(2);
  const differs = (clockMs, n, comparisons) => {
    const { differences } = drawPairs({ jitter: 0.02, costMs: 0, paying: 0, clockMs }, n, random);
    return differenceOf(histogramOf(differences), { margin: 0, comparisons }).verdict !== "inconclusive";
  };
  const rates = [
    rateOf(400, () => differs(0.1, 200, 1)),
    // At this size the winsorised mean's cut points fall on the edge between two ties.
    rateOf(400, () => differs(1, 3000, 1)),
    rateOf(150, () => Array.from({ length: 20 }, () => differs(0.1, 60, 20)).some(Boolean)),
  ];
  t.diagnostic(rates.join(", "));
  for (const rate of rates) assert(rate <= 0.09, String(rates));
});

test("the pairs that a budget asks for detect its difference about as often as it says", (t) => {
  for (const [statistic, world] of [
    ["median", { jitter: 0.1, costMs: 1, paying: 0, clockMs: 0.1 }],
    ["median", { jitter: 0.1, costMs: 2, paying: 0, clockMs: 1 }],
    ["median", { jitter: 0.01, costMs: 1.2, paying: 0, clockMs: 1 }],
    ["median", { jitter: 0.06, costMs: 1.2, paying: 0, clockMs: 1 }],
    ["median", { jitter: 0.06, costMs: 1, paying: 0, clockMs: 1 }],
    ["median", { jitter: 0.06, costMs: 3, paying: 0, clockMs: 1 }],
    ["mean", { jitter: 0.02, costMs: 0.3, paying: 0, clockMs: 1 }],
  ]) {
    const random = seeded(3);
    const pilot = histogramOf(drawPairs({ ...world, costMs: 0 }, 20_000, random).differences);
    const needed = pairsNeeded(pilot, world.costMs * 10, { power: 0.8 });
    assert.equal(needed.statistic, statistic);
    const power = rateOf(300, () => {
      const { differences } = drawPairs(world, needed.pairs, random);
      return differenceOf(histogramOf(differences), { margin: 0 })[statistic].adjusted[0] > 0;
    });
    t.diagnostic(`${needed.pairs} pairs, by the ${statistic}: ${power}`);
    assert(power > 0.72 && power < 0.97, String(power));
  }
});

test("a budget's range from a small pilot holds what a large one says", (t) => {
  const random = seeded(4);
  const aim = { power: 0.8 };
  for (const [difference, world] of [
    [10, { jitter: 0.1, costMs: 0, paying: 0, clockMs: 0.1 }],
    [10, { jitter: 0.02, costMs: 0, paying: 0, clockMs: 0.1 }],
    [20, { jitter: 0.1, costMs: 0, paying: 0, clockMs: 1 }],
    [3, { jitter: 0.02, costMs: 0, paying: 0, clockMs: 1 }],
  ]) {
    const needed = (n) => pairsNeeded(histogramOf(drawPairs(world, n, random).differences), difference, aim);
    const truth = needed(50_000).pairs;
    const rates = [12, 200].map((n) =>
      rateOf(50, () => {
        const [low, high] = needed(n).range;
        return low <= truth && truth <= high;
      }),
    );
    t.diagnostic(`${truth} pairs: ${rates.join(", ")}`);
    assert(Math.min(...rates) >= 0.86, String(rates));
  }
});

/** How many of `n` impressions befall only B, and only A. */
function drawTally(n, plus, minus, random) {
  const tally = { n, plus: 0, minus: 0 };
  for (let index = 0; index < n; index++) {
    const luck = random.uniform();
    if (luck < plus) tally.plus++;
    else if (luck < plus + minus) tally.minus++;
  }
  return tally;
}

test("the pairs that a budget asks for find 0.3% breakage about as often as it says", (t) => {
  const random = seeded(5);
  const aim = { power: 0.8, intervals: "sequential" };
  const n = triesNeeded({ n: 1e6, plus: 2000, minus: 2000 }, 0.003, aim);
  const level = verdictLevel("breakage", aim);
  const power = rateOf(200, () => netInterval(drawTally(n, 0.005, 0.002, random), level)[0] > 0);
  t.diagnostic(`${n} pairs: ${power}`);
  assert(power > 0.72 && power < 0.9);
});

test("weighted intervals cover the population's truth, where the rare viewers are the noisy ones", (t) => {
  const random = seeded(6);
  const kinds = [
    { weight: 0.4, drawn: 0.9, broken: 0.01, world: { jitter: 0.02, costMs: 1, paying: 0, clockMs: 0.1 } },
    { weight: 0.6, drawn: 0.1, broken: 0.1, world: { jitter: 0.15, costMs: 6, paying: 0.2, clockMs: 1 } },
  ];
  function estimate(sizeOf) {
    const strata = kinds.map((kind) => ({
      weight: kind.weight,
      data: {
        ...drawPairs(kind.world, sizeOf(kind), random),
        tally: drawTally(sizeOf(kind), kind.broken, 0.01, random),
      },
    }));
    const differences = weighted(strata, (data) => histogramOf(data.differences));
    const tally = tallyOf(weighted(strata, (data) => signsOf(data.tally)));
    const { median, mean } = differenceOf(differences, { margin: 0 });
    const plain = plainMean(differences);
    return {
      ...{ median, mean, p90: quantileShifts(strata, [0.9])[0] },
      plain: { value: plain.mean, interval: meanInterval(plain, 1) },
      breakage: { value: netOf(tally), interval: netInterval(tally) },
    };
  }
  // A sample in the population's own proportions needs no weights.
  const truths = estimate(({ weight }) => 300_000 * weight);
  const runs = Array.from({ length: 300 }, () => estimate(({ drawn }) => 1000 * drawn));
  for (const [name, { value }] of Object.entries(truths)) {
    const rate =
      runs.filter(({ [name]: { interval } }) => interval[0] <= value && value <= interval[1]).length / 300;
    t.diagnostic(`${name}: ${rate}`);
    assert(rate >= 0.92, name);
  }
});
