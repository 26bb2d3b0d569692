/** What a probe left behind. The judge reads nothing else, and it is stored, so a later release can judge it again. */
import { type Account, parseAccount, unknownAccount } from "./account.ts";
import { type Mark, marks } from "./record/metrics.ts";
import { MAX_TIMING_MS, toTenths } from "./timings.ts";
import type { Marks, ProbeResult } from "./wire.ts";

/** How the browser said that a probe ended. The wire carries the index. */
const statuses = ["loaded", "refused", "timed_out", "blocked"] as const;

export interface Evidence {
  /** Null for a probe that no beacon reported. */
  status: (typeof statuses)[number] | null;
  hidden: boolean | null;
  /** In the order of `marks`, in ms after `connect_start`: a page's own clock would tell how long it was open. */
  marks: (number | null)[];
  account: Account;
  /** Of a probe that loaded: whether an endpoint vouched for it. If not, its account is not kept. */
  vouched: boolean | null;
  /** Of a probe that did not: whether its endpoint was answering at the time. */
  served: boolean | null;
}

/** A mark that is further off, either way, is stored as this. */
const FURTHEST_MS = 10 * MAX_TIMING_MS;
const noMarks = marks.map(() => null);

export const noEvidence: Evidence = {
  status: null,
  hidden: null,
  marks: noMarks,
  account: unknownAccount,
  vouched: null,
  served: null,
};

export const evidenceOf = ([status, hidden, account, sent]: ProbeResult): Evidence => ({
  vouched: null,
  served: null,
  status: statuses[status],
  hidden: hidden === 1,
  marks: relative(sent),
  account: account ? parseAccount(account) : unknownAccount,
});

const places = Object.fromEntries(marks.map((mark, place) => [mark, place])) as Record<Mark, number>;

/** The time between two marks, if the browser gave both. */
export function between({ marks }: Pick<Evidence, "marks">, from: Mark, to: Mark): number | null {
  const start = marks[places[from]] ?? null;
  const end = marks[places[to]] ?? null;
  return start === null || end === null ? null : toTenths(end - start);
}

function relative(sent: Marks | null | undefined): Evidence["marks"] {
  const start = sent?.[0] ?? null;
  // A browser that withholds the marks zeroes them all.
  if (start === null || !sent?.some(Boolean)) return noMarks;
  return marks.map((name, place) => {
    const mark = sent[place] ?? null;
    if (place === 0) return 0;
    // Zero is a mark that the browser lacks, except where a coarse clock has not yet moved as a connection is reused.
    if (mark === null || (mark === 0 && (start > 0 || name !== "connect_end"))) return null;
    if (mark < 0 || start < 0) return -FURTHEST_MS;
    return toTenths(Math.max(-FURTHEST_MS, Math.min(mark - start, FURTHEST_MS)));
  });
}
