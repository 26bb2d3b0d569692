/** Why a campaign measures nothing, or less than it could. `/readyz`, the metrics, the log and the dashboard all say this. */
import type { Shipper } from "../spool/shipper.ts";
import type { Spool } from "../spool/spool.ts";
import { SETTLING_MINUTES } from "../steady-clock.ts";
import type { Intake } from "./intake.ts";
import type { Results } from "./results.ts";
import type { Problem } from "./trend.ts";

export interface Watched {
  intake: Intake;
  results: Results;
  spool: Spool;
  shipper: Shipper;
  /** Why the study file's latest edit was not taken. */
  editFault?: string;
}

export interface Readiness {
  /** Whether beacons can be kept. Only then should a load balancer send requests. */
  ready: boolean;
  problems: string[];
}

const BLOCKING = ["spool", "disk_full", "backlog"];

export function problemsOf({ intake, spool, shipper, editFault }: Watched): Problem[] {
  const now = performance.now();
  const shortage = intake.spoolShortage();
  const { paused } = intake.served.study;
  const texts = {
    spool: spool.fault && `The spool cannot be written: ${spool.fault.message}`,
    disk_full: shortage === "disk_full" && "Free disk space is below disk_reserve_mb.",
    backlog: shortage === "backlog" && "The spool is over half of spool_mb, or its disk has stalled.",
    store: shipper.fault && `Rows are waiting in the spool. ${shipper.fault.message}`,
    paused: paused && "The study is paused.",
    clock_jump:
      intake.hasClockJumped() &&
      `The clock has jumped, so no plans are issued until it comes back or ${SETTLING_MINUTES} minutes pass. If it is right now, restart the collector.`,
    edit: editFault && `The study file's last edit is not in force. ${editFault}`,
  };
  const ofSites = intake.sites.offers(intake.served, now).flatMap(({ site, arms, problems }) =>
    problems.map((text, place) => {
      const stops = arms.length === 0 && place === 0;
      const lead = stops
        ? `No plans are issued${site && ` for the site ${site}`}. `
        : site && `At the site ${site}: `;
      return { cause: stops ? "no_endpoints" : "endpoints", text: lead + text };
    }),
  );
  return [
    ...Object.entries(texts).flatMap(([cause, text]) => (text ? { cause, text } : [])),
    ...ofSites,
    ...(paused ? [] : intake.trend.problems(now)),
  ];
}

export function readiness(watched: Watched): Readiness {
  const problems = problemsOf(watched);
  return {
    ready: !problems.some(({ cause }) => BLOCKING.includes(cause)),
    problems: problems.map(({ text }) => text),
  };
}

/** Gives the function that logs each problem once it has lasted a few calls, and again when it is over. */
export function problemLog(watched: Watched, say: (message: string) => void, callsToWait = 3): () => void {
  let lasted = new Map<string, number>();
  return () => {
    const current = new Map<string, number>();
    // Faults of the spool and the store, and refused edits, are logged where they happen.
    for (const { cause, text } of problemsOf(watched).filter(
      ({ cause }) => !/^(spool|store|edit|paused)$/.test(cause),
    )) {
      const key = `${cause} ${text.replace(/^[\d.<>]+%/, "")}`;
      current.set(key, (lasted.get(key) ?? 0) + 1);
      if (current.get(key) === callsToWait) say(text);
    }
    if (current.size === 0 && [...lasted.values()].some((calls) => calls >= callsToWait))
      say("The campaign is measuring in full again.");
    lasted = current;
  };
}
