/** What surrounds every view's rows: the caption, the interim label, and the reason for an empty answer. */

import { printable } from "../../common/text/tables.ts";
import { count, plural } from "../../common/text/wording.ts";
import { chainInWords } from "../../study/chain-shape.ts";
import { dimensionNames, dimensions } from "../../study/record/dimensions.ts";
import { DEFAULT_METRIC, metrics } from "../../study/record/metrics.ts";
import { exclusions } from "../../study/rows.ts";
import type { Study } from "../../study/study.ts";
import type { Weights } from "../../study/weights.ts";
import { filterOn, readCells } from "../queries/cells.ts";
import { impressionsByExclusion } from "../queries/measures.ts";
import { mergedCells } from "../queries/scan.ts";
import type { Question } from "../question/question.ts";
import { offeredSql, type Selection } from "../question/question.ts";
import { type Scope, selectedDays } from "../question/scope.ts";
import { selectionFields } from "../question/text.ts";
import { countOf, sizeOf } from "../statistics/histogram.ts";
import { distinct } from "./arms.ts";
import { linkOf } from "./link.ts";
import { latestOf, type Resolved, settingsOf, unlikeArms } from "./resolve.ts";
import type { ArmStyle, View, ViewName } from "./view.ts";

/** Such as "TLS handshake time". */
export const timeInWords = ({ metric = DEFAULT_METRIC }: Pick<Question, "metric">) =>
  `${metrics[metric].label} time`;

/** How many impressions each exclusion leaves out, and how many are kept. */
export async function impressionCounts(scope: Scope) {
  const cells = await readCells(scope, impressionsByExclusion(scope.question.include), [], {
    include: [...exclusions],
  });
  const reasons = mergedCells(cells);
  return {
    studies: cells.map(({ key }) => key.study),
    all: sizeOf(reasons),
    kept: countOf(reasons, -1),
    excluded: exclusions.map((flag, place) => ({ flag, count: countOf(reasons, place) })),
  };
}

export const LAB_SAFARI = "Safari is WebKitGTK here, with another TLS stack";

/** The lab's WebKit sends Safari's user agent, and a reader must not take what it refuses for what Safari does. */
async function holdsLabSafari(scope: Scope): Promise<boolean> {
  const { source, question } = scope;
  if (source !== "lab" || question.table) return false;
  const wanted = filterOn(question, ["browser", "browser_engine"]);
  return (
    wanted({ browser: "Safari", browser_engine: "WebKit" }) &&
    (await distinct(scope, "browser")).includes("Safari")
  );
}

export function filtersInWords(selection: Selection): string[] {
  const { from, to, include, pool } = selection;
  return [
    ...dimensionNames.map(
      (name) => selection[name]?.length && `${dimensions[name].label}: ${selection[name].join(", ")}`,
    ),
    (from || to) && `Days: ${from ?? "first"} to ${to ?? "last"}`,
    include?.length && `Including: ${include.join(", ")}`,
    pool?.length && `Pooled over: ${pool.join(", ")}`,
  ].flatMap((part) => part || []);
}

export const weightsInWords = ({ dimensions, name }: Omit<Weights, "rows">) =>
  `Weighted by ${dimensions.join(", ")} (${name})`;

export const intervalWords = {
  sequential: "Sequential intervals, valid at every look",
  fixed: "Fixed-sample intervals",
};

async function captionOf(scope: Scope, view: Omit<View<object>, "caption">): Promise<string> {
  const { question, source } = scope;
  const {
    studies,
    interim,
    link,
    weights,
    rows: [row = {}],
  } = view;
  const parts = [
    `Source: ${source ?? "none"}`,
    interim && "Interim results",
    !question.study?.length && studies.length === 1 && `Study: ${studies}`,
    ...filtersInWords(question),
    link && `Link: ${link}`,
    weights && weightsInWords(weights),
    "verdict_with_timeouts" in row && `Margin: ${view.margin} ms`,
    "intervals" in row && intervalWords[view.intervals],
    (await holdsLabSafari(scope)) && LAB_SAFARI,
  ];
  return printable(parts.filter(Boolean).join(" · "));
}

const MAX_LISTED = 12;

/** A sentence for each filter that by itself leaves nothing. */
async function unmatched(scope: Scope): Promise<string[]> {
  const { question, days } = scope;
  if (question.table) return [];
  if (selectedDays(scope).length === 0) return [`The data runs from ${days[0]?.day} to ${days.at(-1)?.day}.`];
  const sentences = [];
  for (const name of dimensionNames.filter((name) => name !== "day" && question[name]?.length)) {
    const values = await distinct(scope, offeredSql(name));
    const wanted = filterOn(question, [name]);
    const spellings =
      name === "browser_version" ? values.flatMap((full) => [full, full.replace(/.* /, "")]) : values;
    if (spellings.some((value) => wanted({ [name]: value }))) continue;
    const listed = values.slice(0, MAX_LISTED).map((value) => value || "unknown");
    if (values.length > MAX_LISTED) listed.push('more, which the view "filters" lists');
    sentences.push(
      printable(
        `${dimensions[name].label} is never ${question[name]?.join(" or ")}: the data has ${listed.join(", ")}.`,
      ),
    );
  }
  return sentences.length > 0 ? sentences : ["Each filter matches some impressions, but not the same ones."];
}

async function whyEmpty(scope: Scope, lack: string): Promise<string> {
  if (!scope.source) {
    const { name } = scope.store.layout.nodes[0];
    return `There are no measurements yet. Run a study or the demo, or import a file. The store is ${printable(name)}; --data names another.`;
  }
  if (scope.days.length === 0 && !scope.question.table)
    return `The store holds no ${scope.source} data. Check --source.`;
  const { all, kept, excluded } = await impressionCounts(scope);
  if (all === 0) return ["No impression matches the filters.", ...(await unmatched(scope))].join(" ");
  if (kept > 0) return lack;
  const reasons = excluded.filter(({ count }) => count > 0).map(({ flag }) => flag);
  return `The selection has ${plural(all, "impression")}, all left out. To count them, add --include ${reasons}.`;
}

const UNTIMED: ViewName[] = ["support", "chains", "budget"];
const UNLIKE_HANDSHAKES =
  "These arms differ in transport or session, and their TLS times cover different work. Over TCP it leaves out " +
  "TCP's own round trip; over QUIC it is the whole connection, and hides what 0-RTT saves. Use --metric first_byte.";

export async function framed<Row extends object>(
  scope: Scope,
  content: {
    name: ViewName;
    title: string;
    rows: Row[];
    studies: Study[];
    arms?: ArmStyle[];
    keys?: string[];
    definitions?: string[];
    warnings?: string[];
    /** Why there may be no rows although there are impressions. */
    lack?: string;
    /** From a view that compares arms. */
    pair?: Pick<Resolved, "a" | "b" | "margin">;
    /** From a view that has applied them. */
    weights?: Weights;
    settled?: View["settled"];
  },
): Promise<View<Row>> {
  const { name, title, rows, studies, arms = [], keys = [] } = content;
  const { question, source } = scope;
  const { pair, weights, definitions = [], settled = null } = content;
  const [{ interim, intervals, margin, tolerance }, link] = await Promise.all([
    settingsOf(scope, studies),
    linkOf(scope, studies),
  ]);
  const warnings = [...(content.warnings ?? [])];
  if (rows.length === 0) {
    warnings.push(
      await whyEmpty(scope, content.lack ?? 'No selected probe has a timing. The view "funnel" shows why.'),
    );
  }
  if (interim) {
    warnings.push(
      `Interim: the study has ${count(interim.pairs)} of the ${count(interim.target)} pairs that it aims for.`,
    );
  }
  const shown = new Set(
    rows.flatMap((row) => ("suite" in row ? [row.suite, "baseline" in row && row.baseline] : [])),
  );
  const metric = question.metric ?? DEFAULT_METRIC;
  if (rows.length > 0) warnings.push(...link.warnings);
  if (metric === "tls" && !UNTIMED.includes(name) && unlikeArms(studies, (id) => shown.has(id)))
    warnings.push(UNLIKE_HANDSHAKES);
  const view = {
    name,
    title,
    source,
    metric,
    studies: latestOf(studies).map((study) => study.name),
    selection: Object.fromEntries(Object.entries(question).filter(([field]) => field in selectionFields)),
    a: pair?.a ?? null,
    b: pair?.b ?? null,
    margin: pair?.margin ?? margin,
    tolerance,
    intervals,
    weights: weights ? { name: weights.name, dimensions: weights.dimensions } : null,
    link: link.words,
    settled,
    arms: arms.filter(({ id }) => shown.has(id)),
    chains: [...scope.chains].flatMap(([definition, shape]) =>
      definitions.includes(definition) ? { definition, chain: chainInWords(shape) } : [],
    ),
    keys,
    rows,
    interim,
    warnings,
  };
  return { ...view, caption: await captionOf(scope, view) };
}
