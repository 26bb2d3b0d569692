import { statfsSync } from "node:fs";
import { attemptsTable } from "../../store/tables/attempts.ts";
import { definitionsTable } from "../../store/tables/definitions.ts";
import type { Route } from "../../store/tables/tallies.ts";
import type { Arm } from "../../study/arm.ts";
import { withChain } from "../../study/chain-shape.ts";
import type { EndpointReport } from "../../study/endpoint-report.ts";
import { type PlannedProbe, type ProbedArm, planProbes, stepsBefore } from "../../study/plan.ts";
import { probeUrl } from "../../study/probe-address.ts";
import type { Impression } from "../../study/rows.ts";
import { type Beacon, bases, type Plan, type PlanRequest } from "../../study/wire.ts";
import type { KeyChain } from "../keys.ts";
import type { Spool } from "../spool/spool.ts";
import { watchClock } from "../steady-clock.ts";
import { Limits, refusalBy } from "./admission.ts";
import type { Caller } from "./anonymise.ts";
import { RecentProgress } from "./recent-progress.ts";
import type { Result } from "./results.ts";
import { rowOf, tableOf } from "./row.ts";
import type { ServedStudy } from "./served-study.ts";
import { Sites } from "./sites.ts";
import { issueTicket, readTicket } from "./ticket.ts";
import { type Claims, type Design, Tokens } from "./token.ts";
import { Trend } from "./trend.ts";
import { Witness } from "./witness.ts";

/** Plans stop when the spool is this full, which leaves the rest for the beacons that they lead to. */
const PLANS_SHARE_OF_SPOOL = 0.5;

export interface CheckPlan extends Plan {
  /** The row's id in `checks`, the caller's address as the collector sees it, the arms that every site serves, and each site's state. */
  check: {
    id: string;
    address: string;
    arms: string[];
    sites: { name: string; arms: string[]; problems: string[]; tcp: EndpointReport["tcp"] }[];
  };
}

export interface IntakeParts {
  spool: Spool;
  keys: KeyChain;
  voucherKey: Buffer;
  onImpression?: (row: Impression) => void;
}

/** Turns requests into anonymous rows in the spool. It knows nothing of HTTP. */
export class Intake {
  served: ServedStudy;
  readonly sites = new Sites();
  readonly trend = new Trend();
  /** The studies whose tickets may still be in use: this one, and those it was renamed from. */
  readonly studyNames = new Set<string>();
  readonly attempts = { accepted: 0, unknown: 0, unsaved: 0 };
  /** A row that was dated a year ahead would outlive its retention period by a year. */
  readonly hasClockJumped = watchClock();
  freeDiskBytes = Number.POSITIVE_INFINITY;
  readonly #parts: IntakeParts;
  readonly #tokens: Tokens;
  readonly #witness: Witness;
  readonly #limits = new Limits();
  readonly #notedChains = new Set<string>();
  readonly #progress = new RecentProgress();

  constructor(served: ServedStudy, parts: IntakeParts) {
    this.served = served;
    this.#parts = parts;
    this.#tokens = new Tokens(parts.keys);
    this.#witness = new Witness(parts.voucherKey);
  }

  isFlooding(route: Route, address: string): boolean {
    return (
      this.served.isLimited && this.#limits.isFlooding(this.served.study, route, address, performance.now())
    );
  }

  /** Why the spool has no room for a new impression, if it has none. */
  spoolShortage(): "disk_full" | "backlog" | undefined {
    if (this.freeDiskBytes < this.served.study.collector.disk_reserve_mb * 1e6) return "disk_full";
    if (this.#isSpoolOver(PLANS_SHARE_OF_SPOOL)) return "backlog";
  }

  #isSpoolOver(share = 1): boolean {
    return this.#parts.spool.isOver(this.served.study.collector.spool_mb * 1e6 * share);
  }

  plan(asked: PlanRequest, caller: Caller): Result | Promise<Plan | Result> {
    const { served } = this;
    const { study, isLimited } = served;
    const now = performance.now();
    const refusal =
      refusalBy(study, asked) ??
      this.spoolShortage() ??
      (isLimited ? this.#limits.refusal(study, caller, asked, now) : undefined);
    if (refusal) return refusal;
    if (this.hasClockJumped()) return "clock_jump";
    const viewer = served.anonymise(caller, asked);
    const offer = this.sites.choose(served, viewer.country, now);
    if (!offer) return "no_endpoints";
    const isSkipped = asked.s === 1 && study.repeat_viewers === "skip";
    const planned = isSkipped ? [] : planProbes(study, served.deck.deal(offer.arms));
    const campaign = served.campaigns.get(asked.c?.trim().toLowerCase() ?? "") ?? "";
    const { claims, answer } = this.#issue(
      served.designOf(offer),
      { campaign, basis: bases[asked.b], ...viewer },
      planned,
    );
    // An older script would skip the pauses and primings, and time the wrong kind of connection.
    if (answer.b && !asked.k) return "stale_tag";
    if (isLimited) {
      if (!isSkipped && !this.sites.state(offer.site).capacity.take(planned.length, now)) return "busy";
      this.#limits.count(caller, now);
      if (!isSkipped) this.#limits.started(study, caller, claims.id, now);
    }
    return this.#keep<Plan | Result>(claims, rowOf(claims), isSkipped ? "repeat_viewer" : answer);
  }

  /** A plan for `doctor`, whatever the state of the study and the endpoints. */
  check(asked: PlanRequest, caller: Caller): Promise<CheckPlan | Result> {
    const { served } = this;
    const offers = this.sites.offers(served, performance.now());
    const [offer] = offers as [(typeof offers)[number]];
    const design = { ...served.designOf(offer), isCheck: true } as const;
    const { claims, answer } = this.#issue(
      design,
      served.anonymise(caller, asked),
      planProbes(served.study, offer.arms),
    );
    const arms = offer.arms
      .map(({ id }) => id)
      .filter((id) => offers.every(({ arms }) => arms.some((arm) => arm.id === id)));
    const sites = offers.map(({ site, arms, problems, tcp }) => ({
      name: site,
      arms: arms.map(({ id }) => id),
      problems,
      tcp,
    }));
    return this.#keep(claims, rowOf(claims), {
      ...answer,
      check: { id: String(claims.id), address: caller.address, arms, sites },
    });
  }

  #issue(
    design: Design,
    fields: Claims["fields"],
    planned: PlannedProbe<Arm>[],
  ): { claims: Claims; answer: Plan } {
    const study = this.served.at(design.shared.site ?? "");
    const issuedMs = Date.now();
    const { ticket, id } = issueTicket(this.#parts.keys, study.name, issuedMs);
    const plan = planned.map(({ arm, cold }) => ({
      arm: design.arms.find(({ id }) => id === arm.id) as ProbedArm,
      cold,
    }));
    const claims = { issuedMs, design, ticket, id, fields, plan };
    const u = planned.map(({ arm }, position) => probeUrl(study, arm, ticket, position));
    const f = study.method === "fetch" ? 1 : 0;
    return {
      claims,
      answer: { t: this.#tokens.issue(claims), u, f, w: study.timeout_ms, b: stepsBefore(planned, u) },
    };
  }

  beacon(beacon: Beacon, caller: Caller): Result | Promise<Result> {
    const now = performance.now();
    const claims = this.#tokens.read(beacon.t, Date.now());
    if (typeof claims === "string") return claims;
    if (beacon.p.length > claims.plan.length) return "mismatch";
    const isOver = beacon.e === 1 || beacon.p.length === claims.plan.length;
    this.#limits.progressed(this.served.study, caller, claims.id, isOver, now);
    if (this.#progress.has(claims.id, 1 + beacon.p.length)) return "replayed";
    if (this.#isSpoolOver()) return "backlog";
    const testimony = this.#witness.hear(claims, beacon, this.sites.state(claims.design.shared.site), now);
    const row = rowOf(claims, { beacon, testimony });
    this.trend.probe(row, now);
    return this.#keep(claims, row, "accepted" as const);
  }

  /** Says whether the report's failed attempts are safe on disk. */
  async report(report: EndpointReport): Promise<boolean> {
    this.#noteChains(report);
    this.sites.hear(report, this.served, performance.now());
    const { source } = this.served;
    const rows = report.attempts.flatMap(({ ticket, position, failure }) => {
      const impression = readTicket(this.#parts.keys, this.studyNames, ticket, Date.now());
      return impression ? [{ ...impression, source, position, failure }] : [];
    });
    for (const { id } of rows) this.#witness.sawFailure(id);
    this.#judgeAgain();
    const hasRoom = rows.length === 0 || !this.#isSpoolOver();
    const writes = hasRoom ? rows.map((row) => this.#parts.spool.append(attemptsTable, row)) : [];
    const saved = hasRoom && (await Promise.allSettled(writes)).every(({ status }) => status === "fulfilled");
    this.attempts.unknown += report.attempts.length - rows.length;
    this.attempts[saved ? "accepted" : "unsaved"] += rows.length;
    return saved;
  }

  /** Of two rows with the same progress, the later stands. */
  #judgeAgain(): void {
    for (const { claims, ...heard } of this.#witness.changed(performance.now()))
      this.#keep(claims, rowOf(claims, heard), undefined);
  }

  /** A definition is spooled before any plan names it. One whose write fails is tried again at the next report. */
  #noteChains({ chains = {} }: EndpointReport): void {
    for (const [stated, chain] of Object.entries(chains)) {
      const { definition } = withChain({ definition: stated }, chain);
      if (this.#notedChains.has(definition)) continue;
      this.#notedChains.add(definition);
      this.#parts.spool
        .append(definitionsTable, { definition, chain: JSON.stringify(chain) })
        .catch(() => this.#notedChains.delete(definition));
    }
  }

  /** Call it often: it looks at the disk, and notices endpoints and browsers that have gone silent. */
  tidy(): void {
    this.#limits.forgetOld(performance.now());
    this.#judgeAgain();
    const { bavail, bsize } = statfsSync(this.#parts.spool.folder);
    this.freeDiskBytes = bavail * bsize;
  }

  /** Gives `answer` once the row is safe. */
  #keep<Answer>({ design }: Claims, row: Impression, answer: Answer): Promise<Answer | "disk_full"> {
    return this.#parts.spool.append(tableOf(design), row).then(
      () => {
        if (row.progress > 0) this.#progress.add(row.id, row.progress);
        if (!design.isCheck) this.#parts.onImpression?.(row);
        return answer;
      },
      () => "disk_full",
    );
  }
}
