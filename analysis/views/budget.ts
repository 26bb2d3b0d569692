import { count, percent, plural } from "../../common/text/wording.ts";
import type { Store } from "../../store/store.ts";
import { pairsOf } from "../queries/measures.ts";
import { type Question, QuestionError } from "../question/question.ts";
import { scopeOf } from "../question/scope.ts";
import { sizeOf } from "../statistics/histogram.ts";
import {
  type Aim,
  GUESS_FACTOR,
  type Need,
  pairsAssumed,
  pairsNeeded,
  triesNeeded,
} from "../statistics/power.ts";
import type { IntervalKind } from "../statistics/sequential.ts";
import { DECISIVE_BREAKAGE } from "../statistics/verdict.ts";
import { framed, impressionCounts } from "./answer.ts";
import { type Ends, pairsIn } from "./difference-rows.ts";
import { baselineOf, familySize } from "./difference-view.ts";
import { pairGroups } from "./differences.ts";
import { evidenceIn } from "./pair-evidence.ts";
import { type Resolved, resolvePair } from "./resolve.ts";
import { type Grouped, toShare, type View } from "./view.ts";
import { uncoveredOf, weightWarnings } from "./weighting.ts";

export interface BudgetRow extends Grouped, Ends<"pairs" | "impressions" | "cost"> {
  baseline: string;
  difference: number;
  power: number;
  intervals: IntervalKind;
  /** Whether the noise and the yield are assumed, and not measured. */
  assumed: boolean;
  /** The pairs so far, and the billed impressions that gave them. */
  n: number;
  billed: number;
  pairs_per_billed: number | null;
  /** The statistic that can resolve the difference. This and what follows are null with too few pairs. */
  statistic: "median" | "mean" | null;
  pairs_needed: number | null;
  impressions_needed: number | null;
  impressions_more: number | null;
  /** In the currency of the price. It is null without one, or without the billed count. */
  cost: number | null;
  cost_more: number | null;
  /** What it takes to detect this excess share of failures and lost viewers. */
  breakage: number;
  breakage_pairs: number | null;
  breakage_impressions: number | null;
  breakage_cost: number | null;
  sentence: string;
}

const MIN_PILOT_PAIRS = 10;
const ASSUMED_YIELD = 0.5;

function sentenceOf(row: Omit<BudgetRow, "sentence">): string {
  const lead = row.group === "Everyone" ? "" : `${row.group}: `;
  if (row.pairs_needed === null) {
    const why = row.n < MIN_PILOT_PAIRS ? "" : " after weighting";
    return `${lead}Too few pairs to estimate the noise: ${count(row.n)}, where ${MIN_PILOT_PAIRS} are needed${why}. Assume it with --spread.`;
  }
  const money = (cost: number) => cost.toFixed(2);
  const within = (value: number | null, low: number | null, high: number | null, format = count) =>
    `${format(value ?? 0)} (${format(low ?? 0)} to ${format(high ?? 0)})`;
  const costing = (cost: number | null) => (cost === null ? "" : `, costing ${money(cost)}`);
  const price = row.cost === null ? "" : `, costing ${within(row.cost, row.cost_low, row.cost_high, money)}`;
  const left = row.impressions_more
    ? `That is ${count(row.impressions_more)} more${costing(row.cost_more)}.`
    : "The data so far is enough for that.";
  return [
    `${lead}Detecting ${row.difference} ms by the ${row.statistic} takes ${within(row.pairs_needed, row.pairs_low, row.pairs_high)} pairs,`,
    `or ${within(row.impressions_needed, row.impressions_low, row.impressions_high)} impressions${price}.`,
    ...(row.assumed ? [] : [left]),
    `Detecting ${percent(row.breakage)} breakage takes ${plural(row.breakage_pairs ?? 0, "pair")},`,
    `or ${plural(row.breakage_impressions ?? 0, "impression")}${costing(row.breakage_cost)}.`,
  ].join(" ");
}

/** The billed impressions behind the selected days, and whether that is known. */
async function billingOf({ scope }: Resolved) {
  const { from, to, day, study, campaign, table, billed } = scope.question;
  // A platform bills for every viewer of the campaign, whichever of them the question is about.
  const stored = async (days: Question) =>
    (await impressionCounts({ ...scope, question: { ...days, study, campaign, table } })).all;
  const [ever, selected] = await Promise.all([stored({}), stored({ from, to, day })]);
  const doubt = !billed
    ? "Without the billed count there is no cost. A platform bills for more than is stored: give its count with --billed."
    : billed < selected
      ? `${count(billed)} billed is fewer than the ${plural(selected, "impression")} stored, so there is no cost. Check --campaign and --billed.`
      : // A count for all days, set against some of them, would multiply the price.
        selected < ever &&
        billed >= ever &&
        `${count(billed)} billed may be the count for all days or for the selected ones, so there is no cost. Select all days, and give their count.`;
  return billed && !doubt
    ? { billed, isKnown: true, warnings: [] }
    : { billed: selected, isKnown: false, warnings: [`${doubt} The impressions shown are stored ones.`] };
}

/** Weighted pairs are worth fewer plain ones, so a weighted verdict takes that many times more. */
const scaled = ({ statistic, pairs, range: [low, high] }: Need, times: number): Need => ({
  statistic,
  pairs: Math.ceil(pairs * times),
  range: [Math.ceil(low * times), Math.ceil(high * times)],
});

async function measuredPilots(asked: Resolved, difference: number, aim: Aim) {
  const { scope, a = "", b, margin, weights } = asked;
  const [{ keys, definitions, cells, groups }, billing] = await Promise.all([
    pairGroups(asked, b ? pairsOf(scope.question, a, b) : undefined, () => true),
    billingOf(asked),
  ]);
  const own = { ...aim, comparisons: (aim.comparisons ?? 1) * groups.length };
  const pilots = groups.map((group) => {
    const { head, strata } = group;
    const { differences, breakage } = evidenceIn(strata, margin);
    const n = strata.reduce((sum, { data }) => sum + pairsIn(data), 0);
    const effective = sizeOf(differences);
    const need =
      effective >= MIN_PILOT_PAIRS
        ? scaled(pairsNeeded(differences, difference * 10, own), n / effective)
        : null;
    const breakagePairs = need && Math.ceil((triesNeeded(breakage, DECISIVE_BREAKAGE, own) * n) / breakage.n);
    const billedFor = (needed: number) => (needed * billing.billed) / n;
    return { head, n, billedFor, need, breakagePairs, weighting: uncoveredOf(group, differences, pairsIn) };
  });
  const weightings = pilots.map(({ weighting }) => weighting);
  const warnings = [
    ...(pilots.length > 0 ? billing.warnings : []),
    ...weightWarnings(weights, cells, weightings),
  ];
  return { ...billing, keys, definitions, pilots, weights, warnings };
}

function assumedPilot(asked: Resolved, spread: number, difference: number, aim: Aim) {
  const { yield: share = ASSUMED_YIELD } = asked.scope.question;
  const { id, label } = baselineOf(asked, asked.b);
  const pilot = {
    head: { suite: id, group: "Everyone", label: label || "B" },
    n: 0,
    billedFor: (needed: number) => needed / share,
    need: pairsAssumed(spread, difference, aim),
    breakagePairs: triesNeeded({ n: 0, plus: 0, minus: 0 }, DECISIVE_BREAKAGE, aim),
  };
  const warning =
    `Nothing here is measured. It assumes a spread of ${spread} ms, give or take a factor of ${GUESS_FACTOR}, ` +
    `that ${percent(share)} of billed impressions give a pair (--yield), no weights, and that each arm fails for 1% by chance.`;
  return { billed: 0, isKnown: true, keys: [], definitions: [], pilots: [pilot], warnings: [warning] };
}

export async function budget(store: Store, question: Question): Promise<View<BudgetRow>> {
  const { power = 0.8, spend, spread, cpm } = question;
  if (spend !== undefined && (cpm !== undefined || !question.billed)) {
    throw new QuestionError("Give either --cpm, or --spend with --billed.", "spend");
  }
  if (spread && question.weights && question.weights !== "none") {
    throw new QuestionError(
      "Weights need a measured audience. Give either --spread or --weights.",
      "weights",
    );
  }
  // A pilot can be priced before its arms have any data.
  const isEmpty = spread && (await scopeOf(store, question)).days.length === 0;
  const asked = await resolvePair(store, {
    ...question,
    ...(isEmpty && { a: undefined, b: undefined }),
    // An assumed pilot is a campaign to come, whatever lab or imported data the store holds now.
    ...(spread && !question.intervals && { intervals: "sequential" }),
    ...(spread && { weights: "none" }),
  });
  const { scope, studies, arms, a, b, margin, intervals } = asked;
  const difference = question.difference ?? (margin || 1);
  const aim = { power, intervals, comparisons: familySize(asked, b) };
  const { billed, isKnown, pilots, ...frame } = spread
    ? assumedPilot(asked, spread, difference, aim)
    : await measuredPilots(asked, difference, aim);
  const price = spend === undefined ? cpm : (spend / (question.billed as number)) * 1000;
  const costOf = (impressions: number | null) =>
    price === undefined || impressions === null || !isKnown
      ? null
      : Math.round((impressions * price) / 10) / 100;

  const rows = pilots.map(({ head, n, billedFor, need, breakagePairs }) => {
    const impressionsFor = (pairs?: number | null) => (pairs ? Math.ceil(billedFor(pairs)) : null);
    const [needed = null, low = null, high = null, forBreakage = null] = [
      need?.pairs,
      ...(need?.range ?? [null, null]),
      breakagePairs,
    ].map(impressionsFor);
    const more = needed && Math.max(0, needed - billed);
    const row = {
      baseline: a ?? "",
      ...head,
      difference,
      power,
      n,
      billed,
      pairs_per_billed: toShare(1 / billedFor(1)),
      statistic: need?.statistic ?? null,
      pairs_needed: need?.pairs ?? null,
      impressions_needed: needed,
      impressions_more: more,
      cost: costOf(needed),
      cost_more: costOf(more),
      pairs_low: need?.range[0] ?? null,
      pairs_high: need?.range[1] ?? null,
      impressions_low: low,
      impressions_high: high,
      cost_low: costOf(low),
      cost_high: costOf(high),
      breakage: DECISIVE_BREAKAGE,
      breakage_pairs: breakagePairs,
      breakage_impressions: forBreakage,
      breakage_cost: costOf(forBreakage),
      intervals,
      assumed: spread !== undefined,
    };
    return { ...row, sentence: sentenceOf(row) };
  });

  const title = `Impressions needed to detect ${difference} ms${b ? ` between ${baselineOf(asked, b).label} and ${baselineOf(asked, a).label}` : ""}`;
  const lack =
    "No selected impression measured both arms, so the noise is unknown. Price a pilot with --spread.";
  return framed(scope, {
    ...frame,
    name: "budget",
    title,
    rows,
    studies,
    arms,
    lack,
    pair: { a, b, margin },
  });
}
