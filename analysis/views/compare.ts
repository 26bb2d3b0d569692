import type { Store } from "../../store/store.ts";
import { FINE } from "../queries/cells.ts";
import { conditionsOf } from "../queries/conditions.ts";
import { LOWEST_PAIR, pairsOf, percentOf } from "../queries/measures.ts";
import { remembered } from "../queries/remembered.ts";
import { Scanner } from "../queries/scan.ts";
import type { Question } from "../question/question.ts";
import { histogramOf, merged } from "../statistics/histogram.ts";
import { levelOf } from "../statistics/sequential.ts";
import { quantileShifts } from "../statistics/shifts.ts";
import { timeInWords } from "./answer.ts";
import { type DifferenceRow, type Ends, endsOf } from "./difference-rows.ts";
import { baselineOf, differenceView } from "./difference-view.ts";
import { groupPairs } from "./differences.ts";
import { type Resolved, resolvePair } from "./resolve.ts";
import { toMs, type View } from "./view.ts";
import { withWeights } from "./weighting.ts";

const upperLevels = [75, 90, 95, 99] as const;
type Upper = `p${(typeof upperLevels)[number]}`;

/** B's percentile minus A's, over the same impressions. */
type Shifts = Record<`${Upper}_diff`, number | null> & Ends<Upper>;
export interface ComparisonRow extends DifferenceRow, Shifts {}

/** How A and B move together is lost in histograms, so the pairs themselves are fetched: 8 bytes each. */
function readPairs({ scope, weights }: Resolved, a: string, b: string) {
  const { question, source } = scope;
  const by = withWeights(question.by ?? [], weights);
  const [selection, measure] = [{ ...question, source: source ?? undefined }, pairsOf(question, a, b)];
  // The dashboard asks over everyone and then by browser and OS, and one scan serves both.
  const kept = !question.table && by.every((name) => FINE.includes(name)) ? FINE : by;
  const read = () => new Scanner(scope, selection, measure, kept).values({ daily: by.includes("day") }, "a");
  return remembered(scope, [conditionsOf(selection), measure, kept], read, "pairs");
}

function timingsIn(parts: { first: Int32Array; second: Int32Array }[]) {
  const room = parts.reduce((sum, { first }) => sum + first.length, 0);
  const [a, b, percents] = [new Int32Array(room), new Int32Array(room), new Int32Array(room)];
  let [n, withPercent] = [0, 0];
  for (const { first: codes, second: baselines } of parts) {
    for (let index = 0; index < codes.length; index++) {
      const code = codes[index] as number;
      if (code < LOWEST_PAIR) continue;
      const timing = baselines[index] as number;
      a[n] = timing;
      b[n++] = timing + (code >> 2);
      if (timing > 0) percents[withPercent++] = percentOf(timing, timing + (code >> 2));
    }
  }
  return {
    a: a.subarray(0, n),
    b: b.subarray(0, n),
    pairs: merged(parts.map(({ first }) => ({ values: first }))),
    percents: histogramOf(percents.subarray(0, withPercent)),
  };
}

/** Arm `b` against arm `a`, with all that `differences` gives and the upper percentiles. */
export async function compare(store: Store, question: Question): Promise<View<ComparisonRow>> {
  const asked = await resolvePair(store, question);
  const [baseline, other] = [baselineOf(asked, asked.a), baselineOf(asked, asked.b)];
  const cells = asked.b ? await readPairs(asked, baseline.id, other.id) : [];
  const grouping = groupPairs<(typeof cells)[number], ReturnType<typeof timingsIn>>(asked, cells, {
    size: ({ first }) => first.length,
    dataOf: timingsIn,
  });
  const view = await differenceView(asked, {
    ...grouping,
    name: "compare",
    title: `${timeInWords(asked)}: ${other.label || "B"} against ${baseline.label || "A"}`,
    lack: "Too few pairs: no selected impression measured both arms.",
  });
  const shares = upperLevels.map((level) => level / 100);
  const rows = view.rows.map((row, index) => {
    const shifts = quantileShifts(grouping.groups[index]?.strata ?? [], shares, levelOf(asked.intervals));
    const fields = shifts.map(({ value, interval }, place) => ({
      [`p${upperLevels[place]}_diff`]: toMs(value),
      ...endsOf(`p${upperLevels[place]}`, interval),
    }));
    return { ...row, ...(Object.assign({}, ...fields) as Shifts) };
  });
  return { ...view, rows };
}
