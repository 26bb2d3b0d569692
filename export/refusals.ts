/** The plans that make no package, and why. */

import { conditionNames, conditions, QuestionError } from "../analysis/question/question.ts";
import { flagOf } from "../common/text/wording.ts";
import type { Dimension } from "../study/record/dimensions.ts";
import type { Metric } from "../study/record/metrics.ts";
import type { Contents } from "./contents.ts";
import { type Counter, MINIMUM, type ProbeKind } from "./counters.ts";
import type { PlannedBlock } from "./disclosure.ts";

export const nothingToRelease = (hindered: boolean) =>
  new QuestionError(
    hindered
      ? `An earlier release forces all of this to be withheld: the two differ by under ${MINIMUM} impressions. ` +
          "Widen the selection, or choose that release with --revise."
      : `Nothing can be released: no arm has ${MINIMUM} counted impressions in this selection. Widen it, or collect more.`,
  );

/** If every probe failed, one metric stays, to carry the failure rates. */
export function metricsWithData(asked: Metric[], shown: readonly Counter[]): Metric[] {
  if (shown.every(({ fact }) => fact === "tried")) return asked.slice(0, 1);
  const timed = asked.filter((metric) => shown.some(({ fact }) => fact === metric));
  if (timed.length > 0) return timed;
  throw new QuestionError(
    `Nothing can be released: no group has ${MINIMUM} timings of ${asked.join(" or ")} to release. Choose another --metric.`,
  );
}

/** Refuses what the package could not keep apart. */
export function refuseMixtures(
  blocks: readonly PlannedBlock[],
  kinds: readonly ProbeKind[],
  { selection, by, rowStep }: Pick<Contents, "selection" | "by" | "rowStep">,
): void {
  const differs = (name: Dimension) =>
    blocks.some(({ stratum }) => stratum[name] !== blocks[0]?.stratum[name]);
  if (differs("method"))
    throw new QuestionError(
      "The selection mixes probe methods. Choose one with --method, or add --pool method.",
    );
  if (rowStep === null) return;
  const unnamed = conditionNames.find(
    (name) => differs(name) && !by.includes(name) && !selection.pool?.includes(conditions[name]),
  );
  if (unnamed) {
    throw new QuestionError(
      `Rows do not name their ${unnamed}. Choose one with ${flagOf(unnamed)}, or add --pool ${conditions[unnamed]}.`,
    );
  }
  const redefined = new Set(kinds.map(({ suite, cold }) => `${cold} ${suite}`)).size < kinds.length;
  if (redefined && !selection.pool?.includes("engine")) {
    throw new QuestionError(
      "Rows cannot tell apart two definitions of an arm. Choose a --revision, or add --pool engine.",
    );
  }
}
