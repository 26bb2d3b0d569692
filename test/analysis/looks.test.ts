// Seeded campaigns that are watched as they grow. SIMULATED_CAMPAIGNS=500 gives the figures in docs/statistics.md.
import assert from "node:assert/strict";
import { test } from "node:test";
import { LOWEST_PAIR, sizes } from "../../analysis/queries/measures.ts";
import { histogramOf, merged } from "../../analysis/statistics/histogram.ts";
import { proportionInterval } from "../../analysis/statistics/proportions.ts";
import { levelOf } from "../../analysis/statistics/sequential.ts";
import { quantileShifts } from "../../analysis/statistics/shifts.ts";
import { harmsOf } from "../../analysis/statistics/verdict.ts";
import { evidenceIn } from "../../analysis/views/pair-evidence.ts";
import { drawPairs } from "../../bench/synthetic/pairs.ts";
import { rateOf, seeded } from "../../bench/synthetic/random.ts";
import { outcomes } from "../../study/rows.ts";

const RUNS = Number(process.env.SIMULATED_CAMPAIGNS ?? 30);
const MOST_PAIRS = process.env.SIMULATED_CAMPAIGNS ? 100_000 : 5000;

/** Each chance is that of one probe, on either arm. */
const worlds = {
  "a fine clock": { jitter: 0.1, clockMs: 0.1, stalls: 0, refusals: 0, leaving: 0 },
  "ties, and rare failures": { jitter: 0.005, clockMs: 1, stalls: 0, refusals: 0.002, leaving: 0 },
  "heavy tails, failures and leaving": {
    jitter: 0.03,
    clockMs: 1,
    stalls: 0.03,
    refusals: 0.01,
    leaving: 0.02,
  },
  "much leaving, with A always first": {
    jitter: 0.03,
    clockMs: 1,
    stalls: 0,
    refusals: 0.01,
    leaving: 0.1,
    fixedOrder: true,
  },
};
const [REFUSED, UNREACHED, LEFT] = [outcomes.indexOf("refused") + 1, outcomes.indexOf("abandoned") + 1, 31];

/** Pairs as the query codes them. `broken` is B's excess of refusals. */
function codesOf(world, n, random, broken = 0) {
  const { a, differences } = drawPairs({ ...world, costMs: 0, paying: 0 }, n, random);
  // Stalls are Pareto, with no finite variance.
  const stall = () =>
    random.uniform() < world.stalls ? 10 * Math.round(Math.min(5e4, 200 / random.uniform() ** 0.7)) : 0;
  const ending = (refusals) =>
    random.uniform() < world.leaving ? LEFT : random.uniform() < refusals ? REFUSED : 0;
  return differences.map((plain, index) => {
    const endings = [ending(world.refusals), ending(world.refusals + broken)];
    const first = world.fixedOrder || random.uniform() < 0.5 ? 0 : 1;
    if (endings[first] === LEFT) endings[1 - first] = UNREACHED;
    if (endings[0] || endings[1]) return LOWEST_PAIR - 32 * endings[0] - endings[1];
    const [difference, trip] = [plain + stall() - stall(), a[index] + Math.min(0, plain)];
    return (
      4 * difference +
      (2 * difference > trip ? sizes.slowed : -2 * difference > trip ? sizes.sped : sizes.within)
    );
  });
}

const judge = (pairs, intervals, margin = 10) =>
  harmsOf(evidenceIn([{ weight: 1, data: { pairs } }], margin / 10), { margin, tolerance: 0.01, intervals });
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
const isClaim = ({ verdict }) => verdict !== "equivalent" && verdict !== "inconclusive";

/** A look after each 10% of growth. With no margin, no error is too small to count. */
function isEverWrong(world, intervals, random) {
  let pairs = merged([]);
  for (
    let [n, next] = [0, 10];
    n < MOST_PAIRS;
    [n, next] = [next, Math.min(MOST_PAIRS, Math.ceil(next * 1.1))]
  ) {
    pairs = merged([pairs, { values: codesOf(world, next - n, random) }]);
    if (isClaim(judge(pairs, intervals, 0))) return true;
  }
  return false;
}

test("over all looks and all harms, at most 5% of null campaigns get a verdict", (t) => {
  const random = seeded(1);
  const rates = Object.values(worlds).map((world) =>
    rateOf(RUNS, () => isEverWrong(world, "sequential", random)),
  );
  const peeking = rateOf(Math.min(RUNS, 200), () => isEverWrong(worlds["a fine clock"], "fixed", random));
  t.diagnostic(`sequential: ${rates.join(", ")}; fixed, on a fine clock: ${peeking}`);
  assert(mean(rates) <= 0.05 && peeking > 0.1);
});

test("from 100 to 100,000 pairs, sequential intervals are at most 1.9 times as wide", (t) => {
  const random = seeded(2);
  const width = ([low, high]) => high - low;
  const widest = {};
  for (const world of Object.values(worlds)) {
    for (const n of [100, 1000, 10_000, 100_000]) {
      const totals = {};
      for (let run = 0; run < Math.min(RUNS, (RUNS * 1000) / n); run++) {
        const pairs = histogramOf(codesOf(world, n, random));
        const timings = [{ weight: 1, data: drawPairs({ ...world, costMs: 0, paying: 0 }, n, random) }];
        for (const intervals of ["sequential", "fixed"]) {
          const { typical, tail, breakage } = judge(pairs, intervals);
          // A percentile's interval reaches far into a skewed tail unless about 100 values lie beyond it.
          const [p75, p90] = quantileShifts(timings, [0.75, 0.9], levelOf(intervals));
          const estimates = {
            median: typical.median,
            mean: typical.mean,
            tail: tail.share,
            plain: tail.mean,
            breakage: breakage.share,
            ...(n >= 1000 && { p75, p90 }),
          };
          for (const [name, { interval }] of Object.entries(estimates)) {
            totals[name] ??= { sequential: 0, fixed: 0 };
            totals[name][intervals] += width(interval);
          }
        }
      }
      for (const [name, { sequential, fixed }] of Object.entries(totals))
        widest[name] = Math.max(widest[name] ?? 0, Number((sequential / fixed).toFixed(2)));
    }
  }
  const shares = [100, 1000, 100_000].flatMap((n) =>
    [0, 1, 3, 10, n / 10, n / 2, n].map(
      (count) =>
        width(proportionInterval(count, n, levelOf("sequential"))) / width(proportionInterval(count, n)),
    ),
  );
  widest.share = Number(Math.max(...shares).toFixed(2));
  t.diagnostic(JSON.stringify(widest));
  assert(Math.max(...Object.values(widest)) <= 1.9);
});

test("equal arms reach equivalence, and 0.3% breakage does not pass for it in a large sample", (t) => {
  const random = seeded(3);
  const runs = Math.min(200, Math.ceil(RUNS / 3));
  const passes = (name, n, broken) =>
    rateOf(
      runs,
      () =>
        judge(histogramOf(codesOf(worlds[name], n, random, broken)), "sequential", 20).verdict ===
        "equivalent",
    );
  const [quiet, noisy] = ["ties, and rare failures", "heavy tails, failures and leaving"];
  const equal = [passes(quiet, 2000, 0), passes(noisy, 20_000, 0)];
  const broken = [passes(quiet, 20_000, 0.003), passes(noisy, 100_000, 0.003), passes(quiet, 2000, 0.015)];
  t.diagnostic(`equal: ${equal.join(", ")}; broken: ${broken.join(", ")}`);
  assert(Math.min(...equal) >= 0.8 && Math.max(...broken) <= 0.1);
});

test("a share's sequential interval holds it at every look, and a few events rule out zero", () => {
  const random = seeded(4);
  for (const share of [0.002, 0.05, 0.5, 0.99]) {
    const isEverMissed = () => {
      for (let [n, count, look] = [1, 0, 1]; n <= 5000; n++) {
        if (random.uniform() < share) count++;
        if (n < look) continue;
        look = n * 1.1;
        const [low, high] = proportionInterval(count, n, levelOf("sequential"));
        if (!(low <= share && share <= high)) return true;
      }
      return false;
    };
    assert(rateOf(100, isEverMissed) <= 0.05, String(share));
  }
  assert(proportionInterval(3, 139, levelOf("sequential"))[0] > 0);
});
