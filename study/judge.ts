/** From a plan and its evidence, to an outcome for every probe. The lab and the field share these rules. */
import { between, type Evidence, noEvidence } from "./evidence.ts";
import { departure, type Expectations, sendsEarly } from "./expectations.ts";
import type { PlannedProbe, ProbedArm } from "./plan.ts";
import { quicIdleMs } from "./probe-needs.ts";
import { type Durations, type Mark, metricNames, metrics } from "./record/metrics.ts";
import type { Findings, Outcome, Probe, Timings } from "./rows.ts";
import { isPlausible, judgeDurations, RULES, toTenths, untimed } from "./timings.ts";

/** A shortfall below this may be the grain of the clock, or an endpoint's work on a very short link. */
const SHORTFALL_FLOOR_MS = 5;

/** Round trips in the handshake of the largest chain. */
const LONGEST_QUIC_TRIPS = 5;

/** What is known of the path between the browser and the endpoints. */
export interface Path {
  /** A relay on the browser's machine answers TCP at once, and delays only what follows. */
  relayed?: boolean;
}

/** `reported` is null for a plan that no beacon has answered. */
export function judgeImpression(
  plan: readonly PlannedProbe[],
  reported: readonly Evidence[] | null,
  { relayed }: Path = {},
): Findings {
  let rtt = Number.POSITIVE_INFINITY;
  const probes = plan.map(({ arm, cold }, position): Probe => {
    const evidence = reported?.[position] ?? noEvidence;
    const timings = evidence.status
      ? judgeProbe(arm, evidence)
      : untimed(reported ? "abandoned" : "unreported");
    if (timings.outcome === "ok") rtt = Math.min(rtt, longestPossibleRoundTrip(arm, evidence));
    const { id: suite, definition, engine } = arm;
    return Object.assign(timings, { suite, definition, engine, cold, position, evidence });
  });
  const expectsOf = ({ position }: Probe) => (plan[position as number] as PlannedProbe).arm.expects;
  const blameFailedQuic = (outcome: Outcome) => {
    for (const probe of probes) {
      const failed = probe.outcome === "refused" || probe.outcome === "timed_out";
      if (failed && expectsOf(probe).transport === "quic") probe.outcome = outcome;
    }
  };
  // Where no QUIC probe got through, nothing shows that an arm's own settings made it fail.
  if (!probes.some(({ evidence }) => evidence.account.transport === "quic")) blameFailedQuic("no_quic");
  // One instant decides. A slow viewer's probes are spread over more time, so any of them would flag such viewers more often.
  const overloaded =
    probes.find(({ evidence }) => evidence.account.overloaded !== null)?.evidence.account.overloaded ?? false;
  if (!Number.isFinite(rtt)) return { rules: RULES, rtt: null, overloaded, intercepted: false, probes };

  // Our own limit on a QUIC handshake may have cut off so distant a viewer.
  const quic = plan.find(({ arm }) => arm.expects.transport === "quic")?.arm.expects;
  if (quic && rtt * LONGEST_QUIC_TRIPS > quicIdleMs(quic)) blameFailedQuic("not_served");

  const tripsOf = (probe: Probe) => expectsOf(probe).roundTrips;
  const counted = probes.filter((probe) => probe.outcome === "ok");
  const tooFast = counted.filter((probe) => {
    const least = rtt * tripsOf(probe).tls;
    const ms = probe.tls ?? probe.connect ?? least;
    return ms < least / 2 && least - ms > SHORTFALL_FLOOR_MS;
  });
  const intercepted = tooFast.length * 2 >= counted.length;
  if (!intercepted) {
    // Chromium times only the part of a preconnected handshake that the request waited for, and shows no time for TCP.
    for (const probe of counted) {
      const transportMs = relayed ? 0 : rtt * tripsOf(probe).transport;
      if (transportMs > SHORTFALL_FLOOR_MS && probe.tls === probe.connect)
        Object.assign(probe, untimed("reused"));
    }
    // A stray one says nothing against the others.
    for (const probe of tooFast) if (probe.outcome === "ok") Object.assign(probe, untimed("implausible"));
  }
  return { rules: RULES, rtt: toTenths(rtt), overloaded, intercepted, probes };
}

/** Both spans hold a round trip at least, so the shortest of all is the closest to one. */
function longestPossibleRoundTrip({ expects }: ProbedArm, evidence: Evidence): number {
  // An early request leaves with the hello, whatever its mark says.
  const wait = between(
    evidence,
    sendsEarly(expects) ? "connect_start" : "request_start",
    answerMark(expects, evidence),
  );
  return Math.min(
    wait !== null && isPlausible(wait) ? wait : Number.POSITIVE_INFINITY,
    (expects.roundTrips.tls > 0 ? evidence.account.server_ms : null) ?? Number.POSITIVE_INFINITY,
  );
}

/**
 * The mark of the answer's arrival. Firefox sets `response_start` at whatever it first reads, and Caddy sends a session
 * ticket a round trip before the answer.
 */
function answerMark({ session, transport }: Expectations, evidence: Evidence): Mark {
  if (session !== "resumed" || transport !== "tcp") return "response_start";
  const wait = between(evidence, "request_start", "response_start");
  const tcp = between(evidence, "connect_start", "secure_start") ?? 0;
  const tls = between(evidence, "secure_start", "connect_end") ?? 0;
  return wait !== null && wait < Math.min(tcp, tls) / 2 ? "response_end" : "response_start";
}

function judgeProbe({ expects }: ProbedArm, evidence: Evidence): Timings {
  const { status, hidden, account } = evidence;
  if (status === "blocked") return untimed("blocked");
  if (evidence.vouched === false) return untimed("unvouched");
  if (evidence.served === false) return untimed("not_served");
  // Hidden tabs are throttled and sleep drops connections, so such a failure is not the arm's.
  if (status === "refused" || status === "timed_out") return untimed(hidden ? "hidden" : status);
  const fault = departure(expects, account) ?? (account.reused ? "reused" : undefined);
  if (fault) return untimed(fault);
  const timings = judgeMarks(expects, evidence);
  return hidden && timings.outcome === "ok" ? { ...timings, outcome: "hidden" } : timings;
}

function judgeMarks(expects: Expectations, evidence: Evidence): Timings {
  const durations: Partial<Durations> = {};
  for (const name of metricNames) durations[name] = between(evidence, metrics[name].from, metrics[name].to);
  if (durations.connect === null) return untimed("no_timing");
  if (answerMark(expects, evidence) === "response_end")
    durations.first_byte = expects.hasPayload ? null : durations.last_byte;
  if (sendsEarly(expects)) return judgeEarly(durations);
  // The endpoint saw a new QUIC connection, which Firefox now and then fails to time.
  if (durations.connect === 0 && expects.transport === "quic") return untimed("no_timing");
  // On a reused connection the secure mark may be fetchStart, before the other two.
  if (durations.connect === 0 && (durations.tls ?? 0) >= 0) return untimed("reused");
  return judgeDurations(durations);
}

/** With 0-RTT nothing waits for the handshake. Firefox ends it at once, and Chromium may end it after the first byte. */
function judgeEarly({ tls, connect, ...bytes }: Partial<Durations>): Timings {
  const timings = judgeDurations(bytes);
  if (!timings.first_byte) return untimed("no_timing");
  const ifInOrder = (ms?: number | null) =>
    typeof ms === "number" && ms >= 0 && ms <= (timings.first_byte as number) ? ms : null;
  return { ...timings, tls: ifInOrder(tls), connect: ifInOrder(connect) };
}
