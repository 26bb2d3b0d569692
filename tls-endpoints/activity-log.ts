import {
  type EndpointReport,
  type FailedAttempt,
  MAX_ATTEMPTS_A_REPORT,
  REPORT_INTERVAL_MS,
} from "../study/endpoint-report.ts";
import { type Activity, attemptKey } from "./worker-messages.ts";

const MAX_REMEMBERED = 200_000;
const MAX_HELD = 4 * MAX_ATTEMPTS_A_REPORT;
/** How long a fault stays in the reports. */
const PROBLEM_MS = 10_000;

/**
 * Merges the workers' activity into reports. Chromium opens a spare connection for each frame and
 * leaves it unused, so a failure is dropped when another connection served the same probe.
 */
export class ActivityLog {
  readonly #loads: number[] = [];
  #failed: [attempt: FailedAttempt, dueAt: number][] = [];
  #shedAt = Number.NEGATIVE_INFINITY;
  #served = new Set<string>();
  #servedBefore = new Set<string>();

  add(worker: number, { load, failed, served, shed }: Activity, quicMs: number): void {
    if (shed) this.#shedAt = performance.now();
    this.#loads[worker] = load;
    // A QUIC arm's TCP hello is refused before its QUIC request can have come.
    const waitMs = ({ failure }: FailedAttempt) => (failure === "tcp_only" ? quicMs + REPORT_INTERVAL_MS : 0);
    for (const attempt of failed.slice(0, MAX_HELD - this.#failed.length))
      this.#failed.push([attempt, performance.now() + waitMs(attempt)]);
    for (const key of served) this.#served.add(key);
    if (this.#served.size > MAX_REMEMBERED) [this.#servedBefore, this.#served] = [this.#served, new Set()];
  }

  get problems(): string[] {
    if (performance.now() - this.#shedAt > PROBLEM_MS) return [];
    return [
      "The endpoints have more connections than they can hold, and are closing the oldest. " +
        "Raise their limit of open files (ulimit -n), or block the client that opens them.",
    ];
  }

  /** The last call takes what would otherwise be held back. */
  take(isLast = false): Pick<EndpointReport, "load" | "attempts"> {
    const wasServed = (key: string) => this.#served.has(key) || this.#servedBefore.has(key);
    const unserved = this.#failed.filter(([attempt]) => !wasServed(attemptKey(attempt)));
    const now = performance.now();
    const isDue = (at: number) => isLast || at <= now;
    const attempts = unserved.flatMap(([attempt, dueAt]) => (isDue(dueAt) ? attempt : []));
    this.#failed = unserved.filter(([, dueAt]) => !isDue(dueAt));
    // Workers take connections unevenly, and a viewer feels the busiest one.
    const load = this.#loads.reduce((highest, next) => Math.max(highest, next), 0);
    return { load, attempts: attempts.slice(0, MAX_ATTEMPTS_A_REPORT) };
  }
}
