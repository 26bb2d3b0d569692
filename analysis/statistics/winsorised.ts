import { studentQuantile } from "./distributions.ts";
import { type Histogram, sizeOf, valuesAtRanks } from "./histogram.ts";
import { ALPHA, type Interval } from "./quantiles.ts";

/** The share of each tail that is pulled in. */
const WINSORISED = 0.05;
/** With fewer, a cost that a tenth of viewers pay is too often missed, and the interval covers too rarely. */
export const MIN_MEAN_PAIRS = 50;

export interface WinsorisedMean {
  mean: number;
  /** The standard deviation and skewness of one value's influence on the mean. */
  spread: number;
  skew: number;
  /** How far each cut point could plausibly have moved. */
  gaps: [low: number, high: number];
  n: number;
}

export function winsorisedMean(histogram: Histogram): WinsorisedMean {
  const { values, counts } = histogram;
  const n = sizeOf(histogram);
  const cut = Math.floor(n * WINSORISED);
  // The cut points are estimates too. A value beyond one moves it by the local gap between order statistics.
  const reach = Math.min(cut, Math.ceil(2 * Math.sqrt(cut)));
  const ranks = [cut + 1, n - cut].flatMap((rank) => [rank - reach, rank, rank + reach]);
  const [outerLow = 0, low = 0, innerLow = 0, innerHigh = 0, high = 0, outerHigh = 0] = valuesAtRanks(
    histogram,
    ranks,
  );
  const leverage = reach && cut / (2 * reach);
  const gaps: [number, number] = [innerLow - outerLow, outerHigh - innerHigh];
  const [below, above] = [low - leverage * gaps[0], high + leverage * gaps[1]];
  const average = (of: (value: number) => number) =>
    values.reduce((sum, value, index) => sum + of(value) * (counts[index] as number), 0) / n;
  const influence = (value: number) => (value < low ? below : value > high ? above : value);
  const centre = average(influence);
  const variance = average((value) => (influence(value) - centre) ** 2);
  return {
    mean: average((value) => Math.min(high, Math.max(low, value))),
    spread: Math.sqrt((variance * n) / (n - 1)),
    skew: variance && average((value) => (influence(value) - centre) ** 3) / variance ** 1.5,
    gaps,
    n,
  };
}

/** Student's interval, stretched on the side of the long tail. `grain` is the clock's step. */
export function winsorisedInterval(
  { mean, spread, skew, gaps, n }: WinsorisedMean,
  grain: number,
  alpha = ALPHA,
): Interval | null {
  if (n < MIN_MEAN_PAIRS) return null;
  const t = studentQuantile(1 - alpha / 2, n - 1);
  // A sample of ties may have missed a few values one step away.
  const error = Math.hypot(spread / Math.sqrt(n), (t * grain) / n);
  // Among ties a cut point moves by a whole step or not at all, however large the sample.
  const half = t * error + WINSORISED * (Math.min(grain, gaps[0]) + Math.min(grain, gaps[1]));
  // The first Cornish-Fisher term of the t statistic. It only ever widens.
  const stretch = (spread * skew * (2 * t * t + 1)) / (6 * n);
  return [mean - half + Math.min(0, stretch), mean + half + Math.max(0, stretch)];
}
