/** How long a sweep will take, and how many lanes the machine has room for, from its first impression. */
import { freemem } from "node:os";
import type { Arm } from "../../study/arm.ts";
import { probeBytes } from "../../study/probe-needs.ts";
import { bytesPerMs, type Conditions } from "../conditions.ts";

/** Lanes are planned to keep this share of the cores busy, and one is closed when `TOO_BUSY` is passed. */
const QUIET = 0.7;
export const TOO_BUSY = 0.85;
const MAX_LANES = 32;
const LANE_BYTES = 800e6;
/** A browser takes seconds to start, so a lane must have this much to do. */
const LEAST_LANE_MS = 8000;

/** DNS, TCP, TLS and the request. */
const TRIPS_A_PROBE = 4;
/** A lost SYN costs a second, and most other packets a part of one. */
const MS_A_PERCENT_LOST = 50;

export interface Pilot {
  conditions: Conditions;
  ms: number;
  /** The share of the machine that was busy meanwhile. */
  load: number;
}

/** The part of an impression's time that depends on the link, roughly. */
function linkMs(arms: readonly Arm[], { rttMs, bandwidth, loss = 0 }: Conditions) {
  const bytes = arms.reduce((sum, arm) => sum + probeBytes(arm), 0);
  return arms.length * (TRIPS_A_PROBE * rttMs + MS_A_PERCENT_LOST * loss) + bytes / bytesPerMs(bandwidth);
}

/** `rest` holds the conditions of each impression that is still to come. */
export function pace(arms: readonly Arm[], pilot: Pilot, rest: Conditions[], freeBytes = freemem()) {
  const fixedMs = Math.max(pilot.ms - linkMs(arms, pilot.conditions), pilot.ms / 10);
  const serialMs = rest.reduce((sum, conditions) => sum + fixedMs + linkMs(arms, conditions), 0);
  const loadOfLane = (pilot.load * pilot.ms * rest.length) / serialMs;
  const limits = [
    QUIET / loadOfLane,
    1 + freeBytes / LANE_BYTES,
    serialMs / LEAST_LANE_MS,
    rest.length,
    MAX_LANES,
  ];
  return { serialMs, lanes: Math.floor(Math.min(...limits)) || 1 };
}

export const inWords = (ms: number): string =>
  ms < 100_000 ? `${Math.ceil(ms / 5000) * 5} seconds` : `${Math.round(ms / 60_000)} minutes`;
