import { probeBytes, quicIdleMs } from "../study/probe-needs.ts";
import type { Study } from "../study/study.ts";
import { bytesPerMs, type Conditions } from "./conditions.ts";

/** The largest chain takes five, and the request follows. */
const ROUND_TRIPS = 6;
/** Each loss doubles the wait for the next, so the slowest handshakes grow quickly with the rate. */
const MS_A_PERCENT_LOST = 600;

/** A limit that the slowest link's handshakes fit, if the usual one would cut them off and show them as failures. */
export function quicTimeoutFor({ arms, timeout_ms }: Study, links: Conditions[]): number | undefined {
  const bytes = Math.max(...arms.map((arm) => probeBytes({ ...arm, payloadBytes: 0 })));
  const needs = links.map(
    ({ rttMs, jitterMs = 0, loss = 0, bandwidth }) =>
      ROUND_TRIPS * (rttMs + 2 * jitterMs) + MS_A_PERCENT_LOST * loss + bytes / bytesPerMs(bandwidth),
  );
  const neededMs = Math.min(Math.ceil(Math.max(...needs) / 500) * 500, timeout_ms);
  return neededMs > quicIdleMs({}) ? neededMs : undefined;
}
