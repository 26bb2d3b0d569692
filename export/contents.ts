/** All that a package says, as plain JSON. Its files are a pure function of this, and nothing in it is secret. */

import type { Selection } from "../analysis/question/question.ts";
import type { IntervalKind } from "../analysis/statistics/sequential.ts";
import type { ComparisonRow } from "../analysis/views/compare.ts";
import type { CurveRow } from "../analysis/views/curve.ts";
import type { DifferenceRow } from "../analysis/views/difference-rows.ts";
import type { PercentileRow } from "../analysis/views/percentiles.ts";
import type { View } from "../analysis/views/view.ts";
import type { Cost } from "../server-cost/report/summary.ts";
import type { ChainShape } from "../study/chain-shape.ts";
import type { Dimension } from "../study/record/dimensions.ts";
import type { Metric } from "../study/record/metrics.ts";
import type { Source } from "../study/rows.ts";
import type { Study } from "../study/study.ts";
import type { Weights } from "../study/weights.ts";
import { MINIMUM } from "./counters.ts";
import type { Suppression } from "./disclosure.ts";

/** A count of impressions, rounded down to a multiple of the minimum. Null is any smaller count, none included. */
export type Rough = number | null;

export const rough = (impressions: number): Rough => Math.floor(impressions / MINIMUM) * MINIMUM || null;

/** Of each row, only the fields of the data dictionary are kept. */
export interface Results {
  metric: Metric;
  /** Whether the groups are merged into one. */
  overall: boolean;
  percentiles: View<PercentileRow>;
  differences: View<DifferenceRow>;
  /** Over everyone: the upper percentiles of the main comparison. */
  tails?: View<ComparisonRow>;
}

export type Reproduced = { metric: Metric } & Pick<
  DifferenceRow,
  "label" | "group" | "median_diff" | "plain_mean_diff" | "verdict"
>;

/** The settings of a study that a package gives. A new one is not released until it is listed: it may be an address or a path. */
export const publicSettings = [
  ...["name", "arms", "control", "method", "order", "cold_probes", "timeout_ms", "repeat_viewers", "sample"],
  ...[
    "quic_timeout_ms",
    "retention_days",
    "comparison",
    "consent",
    "operator",
    "link",
    "arms_per_impression",
    "viewer_budget_kb",
  ],
] as const;

/** The collector adds the types of the databases that it had open. */
export type StoredStudy = Study & { geography?: string[] };

export type PublicStudy = { revision: string; country_recorded: boolean } & Pick<
  Study,
  (typeof publicSettings)[number]
>;

export interface Background {
  /** The days between which all but the earliest and latest few impressions fall. */
  period: { from: string; to: string };
  impressions: Rough;
  studies: PublicStudy[];
  /** Released impressions, by why they could be measured. Rare reasons are absent. */
  bases: Record<string, Rough>;
  /** The versions of the rules that judged the rows, and of the software that wrote them. Rare ones are absent. */
  rules: (number | null)[];
  software: (string | null)[];
  /** Those not known to be of first-time viewers. Drafts of the first version lack it. */
  not_first_time?: Rough;
  /** Rare and unknown values are absent. */
  conditions: Record<string, { value: string; impressions: Rough }[]>;
  /** The types of the databases that gave countries and networks. */
  geography: string[];
  excluded: { reason: string; applies_to: "impression" | "probe"; impressions: Rough }[];
}

export interface Contents extends Background {
  versions: Record<string, string>;
  selection: Selection & { source: Source };
  by: Dimension[];
  metrics: Metric[];
  baseline: string | null;
  margin: number;
  /** In points. Null in a draft of the first version, whose verdicts were of delay alone. */
  tolerance: number | null;
  intervals: IntervalKind;
  weights: Weights | null;
  /** The lab's link, in words. */
  link: string | null;
  interim: boolean;
  /** For row-level data: the step to which timings are rounded, in ms. */
  rowStep: number | null;
  rowColumns: string[];
  /** What each released arm served. Null, here and in the versions, is "not recorded". */
  chains: { suite: string; definition: string; chain: ChainShape | null }[];
  revises: number | null;
  /** The earlier releases that share at least the minimum of impressions with the selection. */
  earlier: { release: number; content_hash: string }[];
  suppression: Record<keyof Suppression, Rough>;
  results: Results[];
  curves: View<CurveRow>[];
  /** What the rows alone give for the differences over everyone. */
  reproduced: Reproduced[];
  costs: Cost[];
}

export type Status = "unreviewed" | "approved";

export const DRAFT_MARK = "UNREVIEWED DRAFT: not for publication";
