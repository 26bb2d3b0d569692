/** How many pairs it takes for a verdict to find a harm, given the noise in a pilot. */
import { betaQuantile, binomialCdf, normalCdf, normalQuantile } from "./distributions.ts";
import { type Sample, sizeOf, sumOf } from "./histogram.ts";
import { MIN_MEAN_PAIRS, WINSORISED } from "./means.ts";
import { type Looks, MIN_PAIRS, sideOf, verdictLevel } from "./paired.ts";
import { netInterval, type Tally } from "./proportions.ts";
import { enclosingRanks, grainOf } from "./quantiles.ts";
import { ALPHA, alphaAt, type Level, threshold } from "./sequential.ts";

/** Beyond this the normal approximation is as good as the binomial. */
const EXACT_LIMIT = 100_000;
const MAX_PAIRS = 1e12;

export interface Aim extends Looks {
  /** The chance of a verdict, at a look at just that many pairs. Earlier looks only add to it. */
  power: number;
}

export interface Need {
  statistic: "median" | "mean";
  pairs: number;
  /** The pairs if the noise is at either end of what is plausible. */
  range: [low: number, high: number];
}

/** The size at which a mean that is `effect` standard deviations from zero is told from it. */
function normalSize(effect: number, level: Level, power: number): number {
  const zPower = normalQuantile(power);
  const isEnough = (n: number) => effect * Math.sqrt(n) >= normalQuantile(1 - alphaAt(level, n) / 2) + zPower;
  return Math.ceil(threshold(isEnough, 16, MAX_PAIRS));
}

/** The median's interval leaves out zero just when the sign test rejects, so its power is binomial. */
function signTestSize(share: number, aim: Aim): number {
  const level = verdictLevel("median", aim);
  const positive = Math.min(share, 0.999);
  const powerAt = (n: number) =>
    binomialCdf((enclosingRanks(n, 0.5, alphaAt(level, n))?.[0] ?? 0) - 1, n, 1 - positive);
  const effect = (positive - 0.5) / Math.sqrt(positive * (1 - positive));
  let pairs = Math.max(MIN_PAIRS, normalSize(effect, level, aim.power));
  while (pairs < EXACT_LIMIT && powerAt(pairs) < aim.power) pairs += Math.ceil(pairs / 200);
  return pairs;
}

/** The share of pairs on each side of the median from which their density is judged. */
const reachAt = (n: number) => Math.min(0.25, Math.max(0.1, 1 / Math.cbrt(n)));

/** The pairs at which a true `difference` gets a verdict. */
export function pairsNeeded(differences: Sample, difference: number, aim: Aim): Need {
  const [n, grain] = [sizeOf(differences), grainOf(differences)];
  // A median cannot resolve less than a step of the clock.
  const statistic = difference < grain ? "mean" : "median";
  const spread = Math.max(untiedSpread(differences, grain), grain / 2);
  // Ties can move each cut point of the mean by a step, and its interval allows for that.
  const room = Math.max(difference - 2 * WINSORISED * grain, difference / 2);
  const sizeIf = (calmer: number) =>
    statistic === "mean"
      ? Math.max(MIN_MEAN_PAIRS, normalSize((calmer * room) / spread, verdictLevel("mean", aim), aim.power))
      : signTestSize(shareAboveZero(differences, calmer * (difference - grain / 2), grain), aim);
  // The true share between two order statistics has a beta distribution, whatever the noise is like.
  const middle = 2 * reachAt(n);
  const calmerAt = (p: number) => betaQuantile(p, middle * (n - 1), n + 1 - middle * (n - 1)) / middle;
  // Noise often peaks at the median, and the wide window of a small pilot flattens that peak.
  const peak = 1 + 3 * middle ** 2;
  const range: Need["range"] = [sizeIf(peak * calmerAt(1 - ALPHA / 10)), sizeIf(calmerAt(ALPHA / 10))];
  return { statistic, pairs: sizeIf(1), range };
}

/** A guess at the noise may be out by this factor. */
export const GUESS_FACTOR = 1.5;

/** The same with no pilot, for normal differences whose standard deviation is `spread`. */
export function pairsAssumed(spread: number, difference: number, aim: Aim): Need {
  const sizeIf = (noise: number) => signTestSize(normalCdf(Math.min(5, difference / noise)), aim);
  return {
    statistic: "median",
    pairs: sizeIf(spread),
    range: [sizeIf(spread / GUESS_FACTOR), sizeIf(spread * GUESS_FACTOR)],
  };
}

/** A small pilot may have seen no chance failure. So each is joined by these impressions, with one on each arm. */
const ASSUMED_IMPRESSIONS = 100;

/** The impressions, with both arms tried, at which an `excess` share of breakage gets a verdict. */
export function triesNeeded(pilot: Tally, excess: number, aim: Aim): number {
  // What one arm has beyond the other is its harm, and not noise.
  const chance = (Math.min(pilot.plus, pilot.minus) + 1) / (pilot.n + ASSUMED_IMPRESSIONS);
  const [level, zPower] = [verdictLevel("breakage", aim), normalQuantile(aim.power)];
  const isEnough = (n: number) => {
    // An unlucky sample has both fewer on B and more on A, each in proportion to its variance.
    const shortfall = zPower / Math.sqrt(n * (2 * chance + excess));
    const [plus, minus] = [n * (chance + excess) * (1 - shortfall), n * chance * (1 + shortfall)];
    return plus > minus && sideOf(netInterval({ n, plus, minus }, level)) > 0;
  };
  return Math.ceil(threshold(isEnough, 1000, MAX_PAIRS));
}

/** The share of pairs that would read above zero, were the pilot's median `room` beyond the half step that reads zero. */
function shareAboveZero(differences: Sample, room: number, grain: number): number {
  const n = sizeOf(differences);
  const median = untiedQuantile(differences, 0.5, grain);
  // Close to the median a pilot has too few values to count, so the density around it is used.
  const reach = reachAt(n);
  const [low, high] = [
    untiedQuantile(differences, 0.5 - reach, grain),
    untiedQuantile(differences, 0.5 + reach, grain),
  ];
  if (room < median - low) return 0.5 + (2 * reach * room) / (high - low);
  const above = differences.values.reduce(
    (sum, value, index) =>
      sum +
      Math.min(1, Math.max(0, (value - median + room) / grain + 0.5)) * (differences.counts[index] as number),
    0,
  );
  // One more pair on each side, so that a small pilot never promises certainty.
  return (above + 1) / (n + 2);
}

/** The winsorised mean's standard deviation for one pair. Among ties, that of a sample depends on its size. */
function untiedSpread(differences: Sample, grain: number): number {
  const at = (p: number) => untiedQuantile(differences, p, grain);
  const [low, high] = [at(WINSORISED), at(1 - WINSORISED)];
  const below = low - at(1.5 * WINSORISED) + at(WINSORISED / 2);
  const above = high + at(1 - WINSORISED / 2) - at(1 - 1.5 * WINSORISED);
  const influence = (value: number) => (value < low ? below : value > high ? above : value);
  const average = (of: (value: number) => number) => sumOf(differences, of) / sizeOf(differences);
  return Math.sqrt(Math.max(0, average((value) => influence(value) ** 2) - average(influence) ** 2));
}

/** A quantile with each tie spread evenly over its step of the clock. */
function untiedQuantile(histogram: Sample, p: number, grain: number): number {
  let left = p * sizeOf(histogram);
  let index = 0;
  while (left > (histogram.counts[index] as number)) left -= histogram.counts[index++] as number;
  return (histogram.values[index] as number) + grain * (left / (histogram.counts[index] as number) - 0.5);
}
