import type { ChainShape } from "./chain-shape.ts";
import type { Failure } from "./rows.ts";

/** How often endpoints report, at the least. */
export const REPORT_INTERVAL_MS = 500;
export const MAX_ATTEMPTS_A_REPORT = 5000;
/** Begins the problem of a host whose TCP settings depend on the route. */
export const ROUTES_DIFFER = "The default routes differ in their initial window or congestion control";

/** A failed attempt at a probe. It holds no address. */
export interface FailedAttempt {
  ticket: string;
  position: number;
  failure: Failure;
}

/** What the endpoints tell the collector, as the JSON body of `POST /endpoint-report`. It grows only by addition. */
export interface EndpointReport {
  /** The study's site that reports, where it lists several. */
  site?: string;
  /** A random word for each run of the endpoints, which tells apart hosts that share a site. */
  host?: string;
  /** Where probes are answered now. A study that names another address gets no plans. */
  address?: { domain: string; ports: number[] };
  /** The study's definitions whose listeners proved themselves. Plans hold no other arm. */
  serving: string[];
  /** The chain that each of them serves. */
  chains?: Record<string, ChainShape>;
  /** The definitions that cannot be served, each with the reason. Plans go on without them. */
  unserved?: Record<string, string>;
  /**
   * For each definition that a probe's hostname may hold, the ms for which it has been answered without a break.
   * That includes listeners which are kept for impressions in flight. A failure outside that time is ours.
   */
  answering?: Record<string, number>;
  /** The server's initial window, in segments, and its congestion control, where they are known to hold for every probe. */
  tcp?: { initcwnd?: number; congestion?: string };
  /** What the operator must know, such as a reload that failed. */
  problems?: string[];
  /** The share of the time that the endpoints were busy since the last report, from 0 to 1. */
  load: number;
  attempts: FailedAttempt[];
}
