/**
 * A measure gives a whole number for each probe, pair or impression. Nearly every view is a pure function
 * of one measure's histograms. Times are in tenths of a ms.
 */

import type { Params } from "../../store/store.ts";
import { DEFAULT_METRIC } from "../../study/record/metrics.ts";
import { exclusions, type Outcome, outcomeCode, outcomeOfCode } from "../../study/rows.ts";
import type { Question } from "../question/question.ts";

export interface Measure {
  /** Expressions over an impression, by alias. Each may use those before it. */
  columns?: Record<string, string>;
  /** Arrays of one length to unfold, by alias. With none, an impression gives one number. */
  arrays?: Record<string, string>;
  /** More such arrays, which only labels need. ClickHouse would read them even where they are not used. */
  naming?: Record<string, string>;
  /** The aliases that name a histogram, and numbers that differ whenever they do. */
  labels: string[];
  identity: string[];
  /** Conditions on the impression, and on each row that it unfolds to. */
  when?: string;
  where?: string;
  value: string;
  /** A second number from the same rows. Its histograms have `second` in their key. */
  second?: string;
  params?: Params;
}

/** Also keeps histograms apart by a numeric expression over the impression. */
export const labelled = (measure: Measure, label: string, sql: string): Measure => ({
  ...measure,
  columns: { ...measure.columns, [label]: sql },
  labels: [...measure.labels, label],
  identity: [...measure.identity, label],
});

/** Impressions, by the first reason for leaving each out: its place in `exclusions`, or -1. */
export function impressionsByExclusion(include: readonly string[] = []): Measure {
  const cases = exclusions.map((flag, place) => `${include.includes(flag) ? "false" : flag}, ${place}`);
  return { columns: { reason: `multiIf(${cases}, -1)` }, labels: [], identity: [], value: "reason" };
}

/** Stands in for the timing of a probe that has none. "ok" means that only this metric is missing. */
export const untimedAs = (outcome: Outcome): number => -outcomeCode(outcome);

/** Whether a probe whose outcome is `o` counts, if it has a timing. */
const counts = ({ include }: Question) =>
  `toInt8(o) <= ${outcomeCode(include?.includes("hidden") ? "hidden" : "ok")}`;

/** Each probe's timing, or else its `untimedAs` code. */
const timingsOf = (question: Question): string =>
  `arrayMap((t, o) -> if(bitAnd(${counts(question)}, isNotNull(t)), reinterpretAsInt32(assumeNotNull(t)), toInt32(-toInt8(o))),
    probe.${question.metric ?? DEFAULT_METRIC}, probe.outcome)`;

const arms = { suite: "probe.suite", definition: "probe.definition" };
const naming = { engine: "probe.engine" };
const armLabels = Object.keys({ ...arms, ...naming });
const probes = { ...arms, cold: "probe.cold" };
/** A definition's hash covers the engine. */
const armIdentity = ["cityHash64(suite)", "cityHash64(definition)"];
/** The round trip, or -1. */
const TRIP = "ifNull(reinterpretAsInt32(rtt), -1)";

export const timings = (question: Question): Measure => ({
  arrays: { ...probes, timing: timingsOf(question) },
  naming,
  labels: [...armLabels, "cold"],
  identity: [...armIdentity, "cold"],
  value: "timing",
});

/** How each probe ended: 0 if it counts, or else its `untimedAs` code. */
export const endings = (question: Question): Measure => ({
  arrays: {
    suite: arms.suite,
    o: "probe.outcome",
    missing: `arrayMap(t -> isNull(t), probe.${question.metric ?? DEFAULT_METRIC})`,
  },
  labels: ["suite"],
  identity: ["cityHash64(suite)"],
  value: `if(bitAnd(${counts(question)}, NOT missing), 0, -toInt8(o))`,
});

/** The same with the labels of `timings`, for a view that needs no times: a few values are quicker to count. */
export function armEndings(question: Question): Measure {
  const { arrays, value } = endings(question);
  return { ...timings(question), arrays: { ...probes, ...arrays }, value };
}

/** Below this, the work of a handshake can pass for a round trip. */
export const MIN_RTT_MS = 10;

/** Each timing in hundredths of its impression's round trip, up to twenty round trips. */
export const tripRatios = (question: Question): Measure => ({
  ...timings(question),
  columns: { trip: TRIP },
  when: `trip >= ${MIN_RTT_MS * 10}`,
  where: "timing >= 0 AND NOT cold",
  value: "least(2000, round(100 * timing / trip))",
});

/** A pair's code is four times B minus A, plus one of these: how that compares with half a round trip. */
export const sizes = { noRoundTrip: 0, within: 1, slowed: 2, sped: 3 } as const;
/** The codes of impressions in which an arm has no timing lie below this. */
export const LOWEST_PAIR = -2_400_000;

/** How an arm ended. The viewer `left` during an impression's first abandoned probe, and never reached the later ones. */
export type Ending = Outcome | "timed" | "left";
const LEFT = 31;

/** Reads a code that lies below `LOWEST_PAIR`. */
export function endingsOf(code: number): Record<"a" | "b", Ending> {
  const ending = (number: number) => outcomeOfCode(number) ?? (number === LEFT ? "left" : "timed");
  return { a: ending((LOWEST_PAIR - code) >> 5), b: ending((LOWEST_PAIR - code) & 31) };
}

const PAIR = `if(least(a, b) < 0, ${LOWEST_PAIR} + 32 * least(a, 0) + least(b, 0),
  4 * (b - a) + (trip >= 0) * (1 + (2 * (b - a) > trip) + 2 * (2 * (a - b) > trip)))`;

/** A probe's timing, unless the viewer left during it. */
const unlessLeft = (timing: string, place: string) =>
  `if(${place} = left_place, toInt32(-${LEFT}), ${timing})`;

/** Percents are in hundredths, and beyond 10% in steps of ten of those, which keeps their histograms small. */
export const percentStep = (hundredths: number): number => (Math.abs(hundredths) < 1000 ? 1 : 10);

/** B minus A as a percent of A, rounded half up, and at most a hundredfold. A must be above zero. */
export function percentOf(a: number, b: number): number {
  const step = 10 * Math.abs(b - a) < a ? 1 : 10;
  return Math.min(1e6, step * Math.floor((1e4 * (b - a)) / (a * step) + 0.5));
}
export const LOWEST_PERCENT = -10_000;

/** Adds `percentOf` each pair, or a lower number where it has none. */
export const withPercents = (pairs: Measure): Measure => ({
  ...pairs,
  second: `if(a > 0 AND b >= 0, least(1000000, (if(10 * abs(b - a) < a, 1, 10) AS step) * floor(10000 * (b - a) / (a * step) + 0.5)), ${LOWEST_PERCENT - 1})`,
});

const pairColumns = (question: Question) => ({ timings: timingsOf(question), trip: TRIP });

const side = (arm: "a" | "b", prefix: string) => ({
  [`${arm}_place`]: `arrayFirstIndex((s, c) -> s = {${arm}:String} AND NOT c, suites, probe.cold)`,
  [arm]: unlessLeft(`timings[${arm}_place]`, `${arm}_place`),
  [`${prefix}definition`]: `definitions[${arm}_place]`,
  [`${prefix}engine`]: `probe.engine[${arm}_place]`,
});

/** The place of the first abandoned probe, or 0. An imported file may list probes in any order, or give none. */
export function leftPlace({ source }: Question): string {
  const abandoned = `toInt32(${untimedAs("abandoned")})`;
  if (source !== "imported") return `indexOf(timings, ${abandoned})`;
  const turns = `arrayMap((t, p) -> if(t = ${abandoned}, ifNull(p, 0), 999), timings, probe.position)`;
  return `if(arrayMin(${turns} AS turns) < 999 AND countEqual(turns, arrayMin(turns)) = 1, indexOf(turns, arrayMin(turns)), 0)`;
}

const baseline = (question: Question) => ({
  ...pairColumns(question),
  // Each function of an array would spell out its words again.
  suites: "CAST(probe.suite, 'Array(String)')",
  definitions: "CAST(probe.definition, 'Array(String)')",
  left_place: `toUInt16(${leftPlace(question)})`,
  ...side("a", "a_"),
  a_identity: "cityHash64(a_definition)",
});
const pairLabels = [...armLabels, "a_definition", "a_engine"];

/** Every other arm against the baseline `a`. */
export const pairsWithBaseline = (question: Question, a: string): Measure => ({
  columns: baseline(question),
  arrays: {
    ...probes,
    b: `arrayMap((t, place) -> ${unlessLeft("t", "place")}, timings, arrayEnumerate(timings))`,
  },
  naming,
  labels: pairLabels,
  identity: [...armIdentity, "a_identity"],
  when: "a_place > 0",
  where: "suite != {a:String} AND NOT cold",
  value: PAIR,
  params: { a },
});

/** The same, with the pairs of the arm `placed` apart by its position. */
export function placedPairsWithBaseline(question: Question, a: string, placed: string): Measure {
  const pairs = pairsWithBaseline(question, a);
  const position = "if(suite = {placed:String}, ifNull(toInt16(place), -1), -1)";
  return {
    ...pairs,
    arrays: { ...pairs.arrays, place: "probe.position" },
    labels: [...pairs.labels, "position"],
    identity: [...pairs.identity, `${position} AS position`],
    params: { a, placed },
  };
}

export const pairsOf = (question: Question, a: string, b: string): Measure => ({
  columns: { ...baseline(question), ...side("b", ""), suite: "{b:String}" },
  labels: pairLabels,
  identity: ["a_identity", "cityHash64(definition)"],
  where: "a_place > 0 AND b_place > 0",
  value: PAIR,
  params: { a, b },
});

/** The same, apart by B's position, which is -1 if it is not known. */
export const placedPairsOf = (question: Question, a: string, b: string): Measure =>
  labelled(pairsOf(question, a, b), "position", "ifNull(toInt16(probe.position[b_place]), -1)");

/** The same, for only the pairs in which both arms have a timing. */
export const completePairsOf = (question: Question, a: string, b: string): Measure => ({
  ...pairsOf(question, a, b),
  where: "a_place > 0 AND b_place > 0 AND least(a, b) >= 0",
});

/** Each cold probe, as B, against the later probe of its arm. */
export function firstContacts(question: Question): Measure {
  const ofCold = (array: string) => `arrayFilter((x, c) -> c, ${array}, probe.cold)`;
  return {
    // A probe's hash stands for its arm, but for the last bit, which says whether it is cold.
    columns: {
      ...pairColumns(question),
      hashes: "arrayMap((s, c) -> bitXor(cityHash64(s), c), probe.suite, probe.cold)",
    },
    arrays: {
      arm: ofCold("hashes"),
      definition: ofCold(arms.definition),
      warm_place: "arrayMap(h -> indexOf(hashes, bitXor(h, 1)), arm)",
      a: "arrayMap(place -> timings[place], warm_place)",
      // Cold probes always come first, so leaving during one says more about that moment than about the probe.
      b: ofCold("timings"),
    },
    naming: { suite: ofCold(arms.suite), engine: ofCold(naming.engine) },
    labels: armLabels,
    identity: ["arm", "cityHash64(definition)"],
    where: "warm_place > 0",
    value: PAIR,
  };
}
