/** From a plan and what the browser reported, to an outcome for every probe. */
import { parseAccount, unknownAccount } from "./account.ts";
import type { PlannedProbe, ProbedArm } from "./plan.ts";
import type { Account, Findings, Probe, Source, Timings } from "./rows.ts";
import { firstByteWait, judgeMarks, toTenths, untimed } from "./timings.ts";
import { BLOCKED, type ProbeResult, REFUSED, TIMED_OUT } from "./wire.ts";

/** A shortfall below this may be the grain of the clock, or an endpoint's work on a very short link. */
const SHORTFALL_FLOOR_MS = 5;

/** `results` is null for a plan that no beacon has answered. */
export function judgeImpression(
  plan: readonly PlannedProbe[],
  results: readonly ProbeResult[] | null,
  source: Source = "field",
): Findings {
  let rtt = Number.POSITIVE_INFINITY;
  const probes = plan.map(({ arm, cold }, position): Probe => {
    const result = results?.[position];
    const account = result?.[2] ? parseAccount(result[2], arm.cipher) : unknownAccount;
    const { outcome, tls, connect } = result
      ? judgeProbe(arm, result, account)
      : untimed(results ? "abandoned" : "unreported");
    // Both spans hold a round trip at least, so the shortest of all is the closest to one.
    if (outcome === "ok") rtt = Math.min(rtt, firstByteWait(result?.[3]) ?? rtt, account.server_ms ?? rtt);
    const { id: suite, definition, engine } = arm;
    return { suite, definition, engine, cold, position, outcome, tls, connect, account };
  });
  const overloaded = probes.some((probe) => probe.account.overloaded);
  if (!Number.isFinite(rtt)) return { rtt: null, overloaded, intercepted: false, probes };

  // No handshake with the endpoint can take less than a round trip.
  const counted = probes.filter((probe) => probe.outcome === "ok");
  const tooFast = counted.filter((probe) => {
    const ms = probe.tls ?? probe.connect ?? rtt;
    return ms < rtt / 2 && rtt - ms > SHORTFALL_FLOOR_MS;
  });
  const intercepted = tooFast.length * 2 >= counted.length;
  if (!intercepted) {
    // Chromium times only the part of a preconnected handshake that the request waited for, and shows no
    // time for TCP. On a path of any length, nothing else does that but the lab's relay.
    if (source !== "lab" && rtt > SHORTFALL_FLOOR_MS) {
      for (const probe of counted) if (probe.tls === probe.connect) Object.assign(probe, untimed("reused"));
    }
    // A stray one says nothing against the others.
    for (const probe of tooFast) if (probe.outcome === "ok") Object.assign(probe, untimed("implausible"));
  }
  return { rtt: toTenths(rtt), overloaded, intercepted, probes };
}

function judgeProbe(arm: ProbedArm, [status, hidden, , marks]: ProbeResult, account: Account): Timings {
  if (status === BLOCKED) return untimed("blocked");
  // Hidden tabs are throttled and sleep drops connections, so such a failure is not the arm's.
  if (status === REFUSED) return untimed(hidden ? "hidden" : "refused");
  if (status === TIMED_OUT) return untimed(hidden ? "hidden" : "timed_out");
  if (account.version !== arm.version || account.cipher !== arm.cipher) return untimed("mismatch");
  if (account.resumed) return untimed("resumed");
  if (account.reused) return untimed("reused");
  const timings = judgeMarks(marks);
  return hidden && timings.outcome === "ok" ? { ...timings, outcome: "hidden" } : timings;
}
