/** What is stored: one row for each impression, which holds its probes. Times are in ms, at 0.1 ms. */
import type { Engine } from "../tls/algorithms.ts";
import type { Evidence } from "./evidence.ts";
import type { FieldValues } from "./record/fields.ts";
import type { Durations } from "./record/metrics.ts";

export const sources = ["field", "lab", "synthetic", "imported"] as const;
export type Source = (typeof sources)[number];

/** Every planned probe ends in one of these. Only "ok" and "hidden" probes keep their timings. */
export const outcomes = [
  "ok",
  "hidden",
  "refused",
  "timed_out",
  "blocked",
  "reused",
  "resumed",
  "mismatch",
  "no_timing",
  "implausible",
  "abandoned",
  "unreported",
  "unvouched",
  "not_served",
  "no_quic",
] as const;
export type Outcome = (typeof outcomes)[number];

/** An outcome's number in the store's enum. */
export const outcomeCode = (outcome: Outcome): number => outcomes.indexOf(outcome) + 1;
export const outcomeOfCode = (code: number): Outcome | undefined => outcomes[code - 1];

/** Why a whole impression is left out by default. Each is a boolean column of its row. */
export const exclusions = [
  "bot",
  "hosting",
  "repeat_viewer",
  "coarse_clock",
  "overloaded",
  "intercepted",
  "unseen",
] as const;
export type Exclusion = (typeof exclusions)[number];

/** An endpoint's view of a failed attempt. A failed probe with no such report counts as "never arrived". */
export const failures = [
  "no_shared_parameters",
  "client_alert",
  "stalled",
  "quic_failed",
  "udp_lost",
  "tcp_only",
] as const;
export type Failure = (typeof failures)[number];

export interface Timings extends Durations {
  outcome: Outcome;
}

export interface Probe extends Timings {
  /** The arm's id. */
  suite: string;
  /** The arm's definition and engine; empty in imported data. */
  definition: string;
  engine: Engine | "";
  cold: boolean;
  /** Place in the impression, from 0. */
  position: number | null;
  evidence: Evidence;
}

/** What an impression's probes show about the impression as a whole. */
export interface Findings extends Pick<FieldValues, "rules" | "rtt" | "overloaded" | "intercepted"> {
  probes: Probe[];
}

export interface Impression extends FieldValues, Findings {
  source: Source;
  /** The hour in which the plan was issued, in seconds since 1970. */
  hour: number;
  id: bigint;
  /** 0 when the plan is issued; then 1 plus the number of results. The highest replaces the others. */
  progress: number;
}
