/** What was asked of a draft, made definite. */

import { isDeepStrictEqual } from "node:util";
import {
  conditionNames,
  conditions,
  type Question,
  QuestionError,
  type Selection,
} from "../analysis/question/question.ts";
import { selectionFields } from "../analysis/question/text.ts";
import { resolve } from "../analysis/views/resolve.ts";
import { flagOf } from "../common/text/wording.ts";
import type { Store } from "../store/store.ts";
import { metricNames } from "../study/record/metrics.ts";
import type { Contents } from "./contents.ts";
import type { Entry } from "./ledger.ts";
import { listed } from "./prose.ts";
import { refuseUnreleasable } from "./releasable.ts";

export interface DraftOptions {
  question: Question;
  /** Adds row-level data, with timings rounded to `round` ms, or to 1. */
  rows?: boolean;
  round?: number;
  /** The release whose frozen selection to use. */
  revise?: number;
  /** Adds the newest load test's results. */
  serverCost?: boolean;
}

const selectionIn = (question: Question): Selection =>
  Object.fromEntries(
    (Object.keys(selectionFields) as (keyof Selection)[]).flatMap((name) =>
      question[name]?.length ? [[name, question[name]]] : [],
    ),
  );

export async function resolveRequest(store: Store, options: DraftOptions, approved: readonly Entry[]) {
  const { question, revise } = options;
  if (options.round && !options.rows)
    throw new QuestionError("--round applies to row-level data. Add --rows, or remove it.");
  const rowStep = options.rows ? Math.round((options.round ?? 1) * 10) / 10 : null;
  const revised = approved.find(({ release }) => release === revise)?.record.contents;
  if (revise !== undefined && !revised) {
    throw new QuestionError(`There is no release ${revise}. \`firstflight export list\` shows them.`);
  }
  const conflicting = Object.entries(revised ? selectionIn(question) : {}).filter(
    ([name, value]) => !isDeepStrictEqual(value, revised?.selection[name as keyof Selection]),
  );
  if (conflicting.length > 0) {
    throw new QuestionError(
      `Release ${revise} was frozen with another selection. Clear ${listed(conflicting.map(([name]) => flagOf(name)))}, or change --revise.`,
    );
  }
  const asked: Question = {
    ...(revised?.selection ?? selectionIn(question)),
    a: question.a ?? revised?.baseline ?? undefined,
    margin: question.margin ?? revised?.margin,
    tolerance: question.tolerance ?? revised?.tolerance ?? undefined,
    intervals: question.intervals ?? (revised?.tolerance === null ? undefined : revised?.intervals),
    weights: question.weights ?? (revised && (revised.weights ?? "none")),
  };
  const resolved = await resolve(store, asked, "all");
  const { scope, margin, tolerance, intervals, weights = null, interim } = resolved;
  if (!scope.source)
    throw new QuestionError("There are no measurements to export. Run a study, or import a file.");
  if (asked.include?.includes("hidden")) {
    throw new QuestionError(
      "A package cannot include probes from hidden tabs, since comparing it with another could isolate them. " +
        "Name the others in --include.",
    );
  }
  const by = question.by ?? revised?.by ?? ["browser", "os"];
  refuseUnreleasable(selectionIn(asked), by, weights?.dimensions ?? [], rowStep !== null);
  const unpooled = conditionNames.filter((name) => !asked.pool?.includes(conditions[name]));
  const split = { by, strata: [...new Set([...unpooled, ...(weights?.dimensions ?? [])])] };
  const request = {
    selection: { source: scope.source, ...selectionIn(asked) },
    by,
    metrics: question.metric ? [question.metric] : (revised?.metrics ?? metricNames),
    ...{ margin, tolerance, intervals, weights, interim: interim !== null, rowStep },
    revises: revise ?? null,
  } satisfies Partial<Contents>;
  return { request, resolved, split, revised };
}
