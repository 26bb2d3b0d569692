/** One arm's handshake is held back by 5 ms, and `compare` must find that. */
import type { Question } from "../analysis/question/question.ts";
import { compare } from "../analysis/views/compare.ts";
import type { Conditions } from "../lab/conditions.ts";
import type { Lab } from "../lab/experiment.ts";
import type { Store } from "../store/store.ts";
import type { Case } from "./case.ts";
import { withLab } from "./with-lab.ts";

const ADDED_MS = 5;
const ALLOWED_ERROR_MS = 1;
// The finest clock's tick: an error of zero means only that it is below this.
const RESOLUTION_MS = 0.1;

export interface Design extends Conditions {
  method?: "iframe" | "fetch";
  moreArms?: string[];
}

export function withDelayedArm<T>(
  { method = "iframe", moreArms = [], ...conditions }: Design,
  work: (lab: Lab, store: Store) => Promise<T>,
): Promise<T> {
  const text = `name: calibration
method: ${method}
arms: [${["tls13-x25519", "{ id: delayed, suite: tls13-x25519 }", ...moreArms]}]
endpoints: { port_per_arm: true }`;
  return withLab(text, { ...conditions, addedMs: { delayed: ADDED_MS } }, work);
}

/** `ours` is what `compare` finds, `peer` is the truth, and the ratio is the allowed error over the actual one. */
export async function recovered(
  lab: Lab,
  store: Store,
  name: string,
  question: Question = {},
): Promise<Case[]> {
  await Promise.all(lab.collectors.map((collector) => collector.flush()));
  const cases: Case[] = [];
  for (const [label, b, truth] of [
    ["added-5ms", "delayed", ADDED_MS],
    ["a-a", "tls13-x25519-aa", 0],
  ] as const) {
    const [row] = (await compare(store, { ...question, a: "tls13-x25519", b })).rows;
    if (typeof row?.median_diff !== "number") throw new Error(`${name} gave no pairs.`);
    cases.push({
      case: `${name}-${label}`,
      ours: row.median_diff,
      peer: truth,
      unit: "ms",
      ratio: ALLOWED_ERROR_MS / Math.max(Math.abs(row.median_diff - truth), RESOLUTION_MS),
      note: `${row.n} pairs, 95% interval ${row.ci_low} to ${row.ci_high}, mean ${row.mean_diff}`,
    });
  }
  return cases;
}
