import { randomBytes } from "node:crypto";
import {
  type Route,
  type Tally,
  type TallyReason,
  talliesTable,
  tallyReasons,
} from "../../store/tables/tallies.ts";
import type { Source } from "../../study/rows.ts";
import { hourStartOf } from "../keys.ts";
import type { Spool } from "../spool/spool.ts";

/** Every request for a plan, and every beacon, ends in exactly one of these. */
export type Result =
  "accepted" | "repeat_viewer" | "replayed" | "no_consent" | "unauthorised" | "clock_jump" | TallyReason;

export const statusOf: Record<Result, number> = {
  accepted: 204,
  repeat_viewer: 204,
  replayed: 204,
  no_consent: 204,
  // It has no tally, which would be wrongly dated too.
  clock_jump: 204,
  paused: 204,
  sampled_out: 204,
  no_endpoints: 204,
  busy: 204,
  capped: 204,
  stale_tag: 204,
  second_slot: 204,
  malformed: 400,
  mismatch: 400,
  unauthorised: 401,
  forged: 403,
  expired: 403,
  // A balancer may then try a collector that can read it.
  other_release: 503,
  oversized: 413,
  flooding: 429,
  error: 500,
  backlog: 503,
  disk_full: 503,
};

/** Counts requests by result for the metrics, and those that left no row for the `tallies` table too. */
export class Results {
  readonly received: Record<Route, number> = { plan: 0, beacon: 0 };
  readonly ended: Record<Route, Map<Result, number>> = { plan: new Map(), beacon: new Map() };
  readonly #source: Source;
  readonly #counting = new Map<string, Tally>();
  #unsaved: Tally[] = [];

  constructor(source: Source) {
    this.#source = source;
  }

  count(route: Route, result: Result, study: string): void {
    this.ended[route].set(result, (this.ended[route].get(result) ?? 0) + 1);
    if (!(result in tallyReasons)) return;
    const hour = hourStartOf(Date.now());
    const key = `${study} ${hour} ${route} ${result}`;
    const tally = this.#counting.get(key);
    if (tally) tally.count++;
    else {
      const id = randomBytes(8).readBigUInt64LE();
      this.#counting.set(key, {
        source: this.#source,
        study,
        hour,
        id,
        route,
        reason: result as TallyReason,
        count: 1,
      });
    }
  }

  /** Rows whose write failed are tried again unchanged, so they count once even if it did reach the disk. */
  async save(spool: Spool): Promise<void> {
    await this.#saveUnsaved(spool);
    this.#unsaved.push(...this.#counting.values());
    this.#counting.clear();
    await this.#saveUnsaved(spool);
  }

  async #saveUnsaved(spool: Spool): Promise<void> {
    const rows = [...this.#unsaved];
    await Promise.all(rows.map((row) => spool.append(talliesTable, row)));
    this.#unsaved = this.#unsaved.filter((row) => !rows.includes(row));
  }
}
