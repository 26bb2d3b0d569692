/** What the views that compare arms within impressions share: the correction, the warnings and the frame. */
import { groupBy } from "../../common/group-by.ts";
import { count, plural } from "../../common/text/wording.ts";
import { dimensionNames } from "../../study/record/dimensions.ts";
import type { Key } from "../queries/scan.ts";
import { MIN_PAIRS } from "../statistics/paired.ts";
import { DECISIVE_BREAKAGE } from "../statistics/verdict.ts";
import { framed } from "./answer.ts";
import { DEFAULT_MARGIN_MS, type Pairing } from "./arms.ts";
import {
  type Baseline,
  type DifferenceRow,
  differenceRow,
  type PairGroup,
  pairsIn,
} from "./difference-rows.ts";
import { latestOf, type Resolved, usualMetric } from "./resolve.ts";
import { points, verdictWords } from "./verdict-words.ts";
import type { Grouped, View, ViewName } from "./view.ts";
import { weightWarnings } from "./weighting.ts";

export const baselineOf = ({ arms }: Pairing, id = ""): Baseline => ({
  id,
  label: arms.find((arm) => arm.id === id)?.label ?? id,
});

/**
 * How many comparisons an arm's counts as, among all those with the baseline. It does not depend on which are shown,
 * as a pair that was picked from a table is one of many. A declared comparison has half the chance of error to itself.
 */
export function familySize({ arms, studies, a }: Pairing, b = ""): number {
  const others = Math.max(1, arms.length - 1);
  const declared = latestOf(studies).flatMap(({ comparison }) =>
    comparison ? [[comparison.a, comparison.b]] : [],
  );
  const rivals = declared.filter((pair) => pair.includes(a ?? "")).flat();
  if (others === 1 || new Set(rivals).size !== 2) return others;
  return rivals.includes(b) ? 2 : 2 * (others - 1);
}

const ONE_LOOK = " These intervals hold for one look. If it runs on, ask for sequential ones.";

/** Whether the study's own question can be closed. Any other filter, margin or metric asks another question. */
function settledOf(asked: Resolved, rows: DifferenceRow[]): View["settled"] {
  const { scope, margin, metric, intervals, usualIntervals, isComplete, weights } = asked;
  const { question } = scope;
  const [study, ...others] = latestOf(asked.studies);
  if (!study?.comparison || others.length > 0 || question.table) return null;
  const { a, b, margin_ms = DEFAULT_MARGIN_MS } = study.comparison;
  const narrowing = [...dimensionNames, "by", "from", "to", "include"] as const;
  const isDeclared =
    narrowing.every((name) => name === "study" || !question[name]?.length) &&
    a === asked.a &&
    margin === margin_ms &&
    intervals === usualIntervals &&
    weights === study.population &&
    metric === usualMetric([study], (id) => id === a || id === b);
  const own = rows.filter(({ suite }) => suite === b);
  if (!isDeclared || own.length === 0) return null;

  const verdicts = [...new Set(own.map(({ verdict }) => verdictWords[verdict].toLowerCase()))].join(", ");
  if (isComplete)
    return {
      done: true,
      sentence: `The study has reached its target, and can stop. The verdict: ${verdicts}.${intervals === "fixed" ? ONE_LOOK : ""}`,
    };
  if (own.some(({ verdict }) => verdict === "inconclusive"))
    return {
      done: false,
      sentence: "The declared question is not settled yet. `budget` estimates how much more it takes.",
    };
  const open = Math.max(
    ...own.map((row) => (row.breakage_verdict === "more" ? 0 : (row.breakage_high ?? 0))),
  );
  const unless =
    open > DECISIVE_BREAKAGE && own.some(({ verdict }) => verdict === "equivalent" || verdict === "faster")
      ? `, unless up to ${points(open)} points more breakage would matter`
      : "";
  return {
    done: true,
    sentence: `The declared question is settled: ${verdicts}. The study can stop${unless}.`,
  };
}

const MAX_WARNINGS = 10;

function timeoutWarnings(rows: readonly DifferenceRow[]): string[] {
  const changed = rows.filter((row) => row.verdict !== row.verdict_with_timeouts);
  const warnings = changed
    .slice(0, MAX_WARNINGS)
    .map(
      (row) =>
        `${row.label}, ${row.group}: ranking time-outs as slowest changes the verdict from ${row.verdict} to ` +
        `${row.verdict_with_timeouts}. It alone timed out in ${plural(row.timed_out_b, "impression")}, and the baseline in ${count(row.timed_out_a)}.`,
    );
  const more = changed.length - warnings.length;
  return more > 0
    ? [
        ...warnings,
        `Time-outs change ${plural(more, "more verdict")}: see verdict_with_timeouts in CSV or JSON.`,
      ]
    : warnings;
}

function engineWarnings({ studies }: Pairing, rows: readonly DifferenceRow[]): string[] {
  const across = rows.filter((row) => row.suite !== row.baseline).flatMap((row) => [row.suite, row.baseline]);
  const arms = studies.flatMap((study) => study.arms).filter(({ id }) => across.includes(id));
  return new Set(arms.map(({ engine }) => engine)).size > 1
    ? ["Not all these arms were served by one engine, and a difference across engines includes theirs."]
    : [];
}

export async function differenceView(
  asked: Resolved,
  content: {
    name: ViewName;
    title: string;
    keys: string[];
    definitions: string[];
    cells: { key: Key }[];
    groups: PairGroup[];
    lack: string;
    /** For a view in which each row has a baseline of its own. Any other is against the arm `a`. */
    baseline?(head: Grouped): Baseline;
  },
): Promise<View<DifferenceRow>> {
  const { scope, studies, arms, weights, a, b, margin } = asked;
  const { name, groups, baseline } = content;
  const judged = groups.filter(
    ({ strata }) => strata.reduce((n, { data }) => n + pairsIn(data), 0) >= MIN_PAIRS,
  );
  const ofArm = new Map(
    groupBy(judged, ({ head }) => head.suite).map(({ key, items }) => [key, items.length]),
  );
  const rows = groups.map((group) => {
    const { suite } = group.head;
    return baseline
      ? differenceRow(group, asked, baseline(group.head), judged.length || 1)
      : differenceRow(group, asked, baselineOf(asked, a), (ofArm.get(suite) ?? 1) * familySize(asked, suite));
  });
  return framed(scope, {
    ...content,
    rows,
    studies,
    arms,
    weights,
    pair: { margin, ...(!baseline && { a }), ...(name === "compare" && { b }) },
    settled: baseline ? null : settledOf(asked, rows),
    warnings: [
      ...timeoutWarnings(rows),
      ...engineWarnings(asked, rows),
      ...weightWarnings(weights, content.cells, rows),
    ],
  });
}
