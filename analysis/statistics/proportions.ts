/** Shares, and the difference between two shares of the same impressions. */
import { betaQuantile, normalQuantile } from "./distributions.ts";
import { type Sample, sizeOf, sumOf } from "./histogram.ts";
import { memoised } from "./memoised.ts";
import type { Interval } from "./quantiles.ts";
import { FIXED, hasWon, type IntervalKind, type Level, threshold } from "./sequential.ts";
import { designEffect, type Stratum, weighted } from "./weighted.ts";

/** Of `n` impressions, those in which something befell only B, and only A. They need not be whole numbers. */
export interface Tally {
  n: number;
  plus: number;
  minus: number;
}

/** As a sample of -1, 0 and 1, which can be weighted. */
export const signsOf = ({ n, plus, minus }: Tally): Sample => ({
  values: Int32Array.of(-1, 0, 1),
  counts: Float64Array.of(minus, Math.max(0, n - plus - minus), plus),
});

/** The tally of an unweighted sample that would say as much as these signs do. */
export function tallyOf(signs: Sample): Tally {
  const effect = designEffect(signs, (sign) => sign);
  const having = (wanted: number) => sumOf(signs, (sign) => Number(sign === wanted)) / effect;
  return { n: sizeOf(signs) / effect, plus: having(1), minus: having(-1) };
}

export const weightedTally = <Data>(strata: readonly Stratum<Data>[], of: (data: Data) => Tally): Tally =>
  tallyOf(weighted(strata, (data) => signsOf(of(data))));

export const netOf = ({ n, plus, minus }: Tally): number => (plus - minus) / n;

/** Tango's score test, with a continuity correction, that the net share is above `net`. */
function scoreExceeds({ n, plus, minus }: Tally, net: number, z: number): boolean {
  const slope = (2 * n - plus + minus) * net - plus - minus;
  const likeliestMinus =
    (Math.sqrt(Math.max(0, slope ** 2 + 8 * n * minus * net * (1 - net))) - slope) / (4 * n);
  return (
    plus - minus - n * net - 0.5 > z * Math.sqrt(Math.max(0, n * (2 * likeliestMinus + net * (1 - net))))
  );
}

/** The same by betting on each impression, which is exact for rare events too. Their order does not matter. */
function betsExceed({ n, plus, minus }: Tally, net: number, alpha: number): boolean {
  return hasWon((stake) => {
    // The most that one impression can lose is 1 + net.
    const bet = stake / Math.max(1 + net, 1e-9);
    const growth = (sign: number) => Math.log1p(bet * (sign - net));
    return plus * growth(1) + (n - plus - minus) * growth(0) + minus * growth(-1);
  }, alpha);
}

function lowerEnd(tally: Tally, { intervals, alpha }: Level): number {
  const net = netOf(tally);
  const z = intervals === "fixed" ? normalQuantile(1 - alpha / 2) : 0;
  const isRuledOut = (gap: number) =>
    intervals === "fixed" ? scoreExceeds(tally, net - gap, z) : betsExceed(tally, net - gap, alpha);
  return net - threshold(isRuledOut, (4 * Math.sqrt(tally.plus + tally.minus + 4)) / tally.n, net + 1);
}

/** The interval of B's share minus A's. What befalls both arms of an impression adds no noise. */
export function netInterval(tally: Tally, level: Level = FIXED): Interval | null {
  if (tally.n === 0) return null;
  return [lowerEnd(tally, level), -lowerEnd({ n: tally.n, plus: tally.minus, minus: tally.plus }, level)];
}

/** For a fixed sample, Clopper and Pearson's interval, whose coverage is never below its level. */
export const proportionInterval = (count: number, n: number, level: Level = FIXED): Interval | null =>
  n === 0 ? null : shareInterval(count, n, level.intervals, level.alpha);

const shareInterval = memoised(
  (count: number, n: number, intervals: IntervalKind, alpha: number): Interval => {
    const level = { intervals, alpha };
    if (level.intervals === "fixed") {
      return [
        count <= 0 ? 0 : betaQuantile(level.alpha / 2, count, n - count + 1),
        count >= n ? 1 : betaQuantile(1 - level.alpha / 2, count + 1, n - count),
      ];
    }
    // Bets are largest near a share of zero, so they are on the rarer side.
    const rare = Math.min(count, n - count);
    const high = -lowerEnd({ n, plus: 0, minus: rare }, level);
    // An impression can lose no more than the share itself, so bets on more can be large, and a few events rule out zero.
    const isRuledOut = (share: number) =>
      share <= 0 ||
      hasWon((stake) => {
        const bet = stake / Math.sqrt(share);
        return rare * Math.log1p(bet * (1 - share)) + (n - rare) * Math.log1p(-bet * share);
      }, level.alpha);
    const low =
      rare / n - threshold((gap) => isRuledOut(rare / n - gap), (4 * Math.sqrt(rare)) / n, rare / n);
    return rare === count ? [low, high] : [1 - high, 1 - low];
  },
);
