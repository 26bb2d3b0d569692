/** Fills in what a question leaves open, once, so that every page, file and package gives the same answer. */
import type { Store } from "../../store/store.ts";
import { DEFAULT_METRIC, type Metric } from "../../study/record/metrics.ts";
import type { Study } from "../../study/study.ts";
import type { Weights } from "../../study/weights.ts";
import { filterOn, readCells } from "../queries/cells.ts";
import { completePairsOf } from "../queries/measures.ts";
import { mergedCells } from "../queries/scan.ts";
import { type Question, QuestionError } from "../question/question.ts";
import { type Scope, scopeOf } from "../question/scope.ts";
import { sizeOf } from "../statistics/histogram.ts";
import type { IntervalKind } from "../statistics/sequential.ts";
import { DEFAULT_MARGIN_MS, type Pairing, pairingOf, selectedStudies, studiesWithPair } from "./arms.ts";
import type { View } from "./view.ts";

/** In points. Two equal arms reach it in about a thousand pairs, and in ten thousand if each loses 2% by chance. */
const DEFAULT_TOLERANCE = 1;

/** The newest state of each study. */
export const latestOf = (studies: Study[]): Study[] =>
  studies.filter((study) => study === studies.find(({ name }) => name === study.name));

/** Whether the chosen arms differ in transport or session. Studies from before those settings have only one kind. */
export function unlikeArms(studies: Study[], isChosen: (id: string) => boolean): boolean {
  const arms = studies.flatMap((study) => study.arms).filter(({ id }) => isChosen(id));
  return new Set(arms.map((arm) => `${arm.transport === "quic"} ${arm.session === "resumed"}`)).size > 1;
}

/** Only the first byte ends the same work over every transport and session. */
export const usualMetric = (studies: Study[], isChosen: (id: string) => boolean): Metric =>
  unlikeArms(studies, isChosen) ? "first_byte" : DEFAULT_METRIC;

/** The target is the whole study's, so filters do not bring it nearer or push it away. */
async function interimOf(scope: Scope, studies: Study[]): Promise<View["interim"]> {
  for (const study of latestOf(studies)) {
    const { a = "", b = "", target_pairs: target } = study.comparison ?? {};
    if (!target) continue;
    const whole = { ...scope, question: { study: [study.name], table: scope.question.table } };
    const metric = usualMetric([study], (id) => id === a || id === b);
    const measure = { ...completePairsOf({ metric }, a, b), labels: [], identity: [], value: "0" };
    const pairs = sizeOf(mergedCells(await readCells(whole, measure, [])));
    if (pairs < target) return { pairs, target };
  }
  return null;
}

export async function settingsOf(scope: Scope, studies: Study[]) {
  const { question, source } = scope;
  const interim = await interimOf(scope, studies);
  const latest = latestOf(studies);
  const isComplete = !interim && latest.length > 0 && latest.every((study) => study.comparison?.target_pairs);
  // Whoever watches data come in may stop at any look, unless they fixed the size beforehand.
  const usualIntervals: IntervalKind =
    source === "lab" || source === "imported" || isComplete ? "fixed" : "sequential";
  return {
    interim,
    isComplete,
    usualIntervals,
    intervals: question.intervals ?? usualIntervals,
    margin: question.margin ?? studies[0]?.comparison?.margin_ms ?? DEFAULT_MARGIN_MS,
    tolerance: question.tolerance ?? DEFAULT_TOLERANCE,
  };
}

function weightsOf({ weights }: Question, studies: Study[]): Weights | undefined {
  if (weights) return weights === "none" ? undefined : weights;
  const [first, ...others] = latestOf(studies).map(({ population }) => population);
  const contentOf = (population?: Weights) => JSON.stringify([population?.dimensions, population?.rows]);
  if (others.every((other) => contentOf(other) === contentOf(first))) return first;
  throw new QuestionError(
    "These studies do not name the same weights. Choose one with --study, or use --weights none.",
    "weights",
  );
}

/** What any view needs. The question in `scope` has its source, metric, intervals and weights filled in. */
async function filledIn(open: Scope, studies: Study[], isChosen: (id: string) => boolean) {
  const settings = await settingsOf(open, studies);
  const metric = open.question.metric ?? usualMetric(studies, isChosen);
  const weights = weightsOf(open.question, studies);
  const question: Question = {
    ...open.question,
    source: open.source ?? undefined,
    metric,
    intervals: settings.intervals,
    weights: weights ?? "none",
  };
  return { ...settings, scope: { ...open, question }, studies, metric, weights };
}

export type Resolved = Pairing & Awaited<ReturnType<typeof filledIn>>;

const listedIn = (question: Question) => {
  const wanted = filterOn(question, ["suite"]);
  return (suite: string) => wanted({ suite });
};

/** For a view of single arms. */
export async function resolveSingles(store: Store, question: Question) {
  const scope = await scopeOf(store, question);
  // Finding the selected studies reads rows, which an answer from roll-ups can do without if no study has a say.
  const hasSay = ({ study }: { study: Study }) =>
    study.population || study.comparison?.target_pairs || unlikeArms([study], () => true);
  return filledIn(
    scope,
    scope.revisions.some(hasSay) ? await selectedStudies(scope) : [],
    listedIn(question),
  );
}

/** For a view of arm `b` against arm `a`, or of "all" the listed arms against `a`. */
export async function resolve(
  store: Store,
  question: Question,
  shown: "pair" | "all" = "pair",
): Promise<Resolved> {
  // Among all arms, `b` matters only as the one that cannot be the default baseline.
  const scope = await scopeOf(
    store,
    shown === "all" && question.a ? { ...question, b: undefined } : question,
  );
  const pairing = await pairingOf(scope);
  const isB = shown === "all" ? listedIn(question) : (id: string) => id === pairing.b;
  return { ...(await filledIn(scope, pairing.studies, (id) => id === pairing.a || isB(id))), ...pairing };
}

/** For an answer about two arms alone. A study that lacks one has no say in its caption, weights or target. */
export async function resolvePair(store: Store, question: Question): Promise<Resolved> {
  const asked = await resolve(store, question);
  const study = await studiesWithPair(asked.scope, asked);
  return study ? resolve(store, { ...question, a: asked.a, b: asked.b, study }) : asked;
}
