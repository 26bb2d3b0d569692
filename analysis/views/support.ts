import { groupBy } from "../../common/group-by.ts";
import { count, percent } from "../../common/text/wording.ts";
import type { Store } from "../../store/store.ts";
import { dimensionNames } from "../../study/record/dimensions.ts";
import { failureCauses } from "../queries/failure-causes.ts";
import { armEndings, untimedAs } from "../queries/measures.ts";
import type { Question } from "../question/question.ts";
import { countOf } from "../statistics/histogram.ts";
import { type IntervalKind, levelOf } from "../statistics/sequential.ts";
import { framed } from "./answer.ts";
import { failureMeanings } from "./funnel.ts";
import { resolveSingles } from "./resolve.ts";
import { type Failures, failuresOf, timedGroups } from "./timed-groups.ts";
import { type Grouped, toShare, type View } from "./view.ts";

export interface SupportRow extends Grouped, Failures {
  /** "no_quic" where over 95% could not use QUIC. Otherwise "yes" where under 5% failed, and "no" over 95%. */
  support: "yes" | "partial" | "no" | "no_quic";
  intervals: IntervalKind;
  /** Viewers for whom no QUIC arm worked. They are no failures of this one. */
  no_quic: number;
  no_quic_share: number | null;
  /** What the endpoints saw of them, the commonest first. */
  no_quic_reasons: string;
  /** Empty unless some could not use QUIC. */
  sentence: string;
}

type Causes = Awaited<ReturnType<typeof failureCauses>>;

function reasonsIn(causes: Causes): string {
  const totals = groupBy(causes, ({ cause }) => cause).map(({ key, items }) => ({
    meaning: failureMeanings[key],
    n: items.reduce((sum, item) => sum + item.count, 0),
  }));
  return totals
    .sort((first, second) => second.n - first.n)
    .map(({ meaning, n }) => `${meaning} (${count(n)}).`)
    .join(" ");
}

/** Each arm's failure rate, without cold probes; by default for each browser. */
export async function support(store: Store, question: Question): Promise<View<SupportRow>> {
  const { scope, intervals } = await resolveSingles(store, { ...question, weights: "none" });
  const { frame, groups } = await timedGroups(scope, ["browser"], {
    measure: armEndings(scope.question),
    warm: true,
  });
  const lacking = groups.map(({ histogram }) => countOf(histogram, untimedAs("no_quic")));
  const by = dimensionNames.filter((name) => frame.keys.includes(name));
  const causes = lacking.some(Boolean) ? await failureCauses(scope, ["no_quic"], by) : [];
  const idOf = (row: object) =>
    JSON.stringify(["suite", ...frame.keys].map((name) => Reflect.get(row, name)));
  const warm = causes.filter(({ key }) => key.cold !== "true");
  const causesOf = new Map(groupBy(warm, ({ key }) => idOf(key)).map(({ key, items }) => [key, items]));

  const rows = groups.flatMap(({ head, histogram }, place): SupportRow | [] => {
    const failures = failuresOf(histogram, levelOf(intervals));
    const [no_quic = 0, rate] = [lacking[place], failures.failure_rate ?? 0];
    if (failures.attempted + no_quic === 0) return [];
    const share = no_quic / (failures.attempted + no_quic);
    const no_quic_reasons = reasonsIn(causesOf.get(idOf(head)) ?? []);
    const said = `${head.group}: ${percent(share)} could not use QUIC, and are left out of ${head.label}.`;
    return {
      ...head,
      support: share > 0.95 ? "no_quic" : rate < 0.05 ? "yes" : rate > 0.95 ? "no" : "partial",
      ...failures,
      intervals,
      ...{ no_quic, no_quic_share: toShare(share), no_quic_reasons },
      sentence: no_quic > 0 ? `${said} ${no_quic_reasons}`.trim() : "",
    };
  });
  return framed(scope, { name: "support", title: "Share of handshakes that completed", rows, ...frame });
}
