import { binomialCdf, normalQuantile } from "./distributions.ts";
import { type Sample, sizeOf, valuesAtRanks } from "./histogram.ts";
import { memoised } from "./memoised.ts";
import { ALPHA, alphaAt, FIXED, type Level } from "./sequential.ts";
import { designEffect } from "./weighted.ts";

export type Interval = readonly [low: number, high: number];

/** Exact, with linear interpolation between order statistics (R's type 7, NumPy's default). */
export function quantiles(histogram: Sample, shares: readonly number[]): number[] {
  const n = sizeOf(histogram);
  // Weighted values have no ranks to interpolate between, so this is the inverse of their distribution.
  if (histogram.squares)
    return valuesAtRanks(
      histogram,
      shares.map((p) => p * n),
    );
  const places = shares.map((p) => (n - 1) * p + 1);
  const ends = valuesAtRanks(
    histogram,
    places.flatMap((place) => [Math.floor(place), Math.ceil(place)]),
  );
  return places.map((place, index) => {
    const [low, high] = ends.slice(2 * index) as [number, number];
    return low + (place - Math.floor(place)) * (high - low);
  });
}

export const quantile = (histogram: Sample, p: number): number => quantiles(histogram, [p])[0] as number;

/** The highest rank whose order statistic is above the true quantile with a chance of at most `tail`, or 0. */
function lowerRank(n: number, p: number, tail: number, z: number): number {
  // The normal approximation is within a few ranks, and the binomial decides.
  let rank = Math.max(0, Math.round(n * p + z * Math.sqrt(n * p * (1 - p))));
  while (rank > 0 && binomialCdf(rank - 1, n, p) > tail) rank--;
  while (binomialCdf(rank, n, p) <= tail) rank++;
  return rank;
}

/** The ranks that enclose a quantile whatever the distribution, or null if the sample is too small. */
export const enclosingRanks = memoised((n: number, p: number, alpha: number = ALPHA): Interval | null => {
  const z = normalQuantile(alpha / 2);
  const [low, fromTop] = [lowerRank(n, p, alpha / 2, z), lowerRank(n, 1 - p, alpha / 2, z)];
  return low > 0 && fromTop > 0 ? [low, n + 1 - fromTop] : null;
});

/** Distribution-free intervals, each between two order statistics. Ties only make them safer. */
export function quantileIntervals(
  sample: Sample,
  shares: readonly number[],
  level: Level = FIXED,
): (Interval | null)[] {
  const size = sizeOf(sample);
  const alpha = alphaAt(level, size);
  const centres = sample.squares && quantiles(sample, shares);
  const ranks = shares.map((p, index) => {
    // Woodruff's method: the interval of the weighted share below the quantile, read back through the sample.
    const effect = centres ? designEffect(sample, (value) => Number(value <= (centres[index] as number))) : 1;
    const n = Math.floor(size / effect + 1e-9);
    return enclosingRanks(n, p, alpha)?.map((rank) => ((rank - 0.5) * size) / n) ?? null;
  });
  const ends = valuesAtRanks(
    sample,
    ranks.flatMap((pair) => pair ?? [0, 0]),
  );
  return ranks.map((pair, index) => pair && [ends[2 * index] as number, ends[2 * index + 1] as number]);
}

export const quantileInterval = (sample: Sample, p: number, level?: Level): Interval | null =>
  quantileIntervals(sample, [p], level)[0] ?? null;

/**
 * The step of the clock behind a sample, in tenths of a ms. A sample's ties can hide up to one step, so
 * intervals are widened by half of it each way. It never decides what is counted.
 */
export function grainOf({ values, counts }: Sample): number {
  let [whole, all] = [0, 0];
  for (let index = 0; index < values.length; index++) {
    all += counts[index] as number;
    if ((values[index] as number) % 10 === 0) whole += counts[index] as number;
  }
  // A fine clock lands on a whole ms one time in ten.
  return whole > all / 4 ? 10 : 1;
}

export const widened = (interval: Interval | null, grain: number): Interval | null =>
  interval && [interval[0] - grain / 2, interval[1] + grain / 2];
