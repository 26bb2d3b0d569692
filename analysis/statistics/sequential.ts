/**
 * Intervals that hold at every look together. Imagine betting against a candidate value, with a fortune split among
 * stakes of many sizes. If the value is the true one, the fortune reaches 1 / alpha with a chance of at most alpha,
 * however long the game (Ville's inequality). See Howard and Ramdas, https://arxiv.org/abs/1906.09712.
 */
import { normalCdf } from "./distributions.ts";
import { memoised } from "./memoised.ts";

/** One minus the confidence of every interval, before any correction. */
export const ALPHA = 0.05;

export type IntervalKind = "sequential" | "fixed";

export interface Level {
  intervals: IntervalKind;
  alpha: number;
}

export const levelOf = (intervals: IntervalKind, alpha = ALPHA): Level => ({ intervals, alpha });
export const FIXED = levelOf("fixed");

/** A stake s does best at about 12 / s² observations. Most of the fortune goes to those for up to 200,000. */
const portions = Array.from({ length: 26 }, (_, step) => 1 / (1 + (step / 14) ** 6));
const whole = portions.reduce((sum, portion) => sum + portion);
const bets = portions.map((portion, step) => ({ stake: 0.99 * 2 ** (-step / 2), share: portion / whole }));

/** Whether the half of the fortune that is bet in one direction has won, given the logarithm of each stake's growth. */
export function hasWon(growth: (stake: number) => number, alpha: number): boolean {
  let fortune = 0;
  for (const { stake, share } of bets) fortune += share * Math.exp(growth(stake));
  return fortune >= 2 / alpha;
}

/** The least positive number, up to `most`, for which `holds` does, to four digits and never below it. */
export function threshold(holds: (x: number) => boolean, guess: number, most = Number.MAX_VALUE): number {
  let [low, high] = [0, Math.min(guess, most)];
  while (!holds(high)) {
    if (high >= most) return most;
    [low, high] = [high, Math.min(2 * high, most)];
  }
  for (let step = 0; step < 14; step++) {
    const middle = (low + high) / 2;
    if (holds(middle)) high = middle;
    else low = middle;
  }
  return high;
}

const sequentialAlpha = memoised((alpha: number, n: number) => {
  const wins = (z: number) => hasWon((stake) => stake * z * Math.sqrt(n) - (stake * stake * n) / 2, alpha);
  // Beyond seven standard errors the normal tail is lost in rounding.
  return 2 * (1 - normalCdf(threshold(wins, 4, 7)));
});

/** The alpha at which a fixed-sample interval of `n` observations has the `level`. */
export const alphaAt = ({ intervals, alpha }: Level, n: number): number =>
  intervals === "fixed" ? alpha : sequentialAlpha(alpha, n);
