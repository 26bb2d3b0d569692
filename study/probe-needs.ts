/** What a probe of an arm asks of a viewer: its traffic, and what must happen before it. */
import { isHybrid, keyFamily } from "../tls/algorithms.ts";
import { type Arm, coldArms } from "./arm.ts";
import type { Before } from "./wire.ts";

/** The request that earns a resumed arm's ticket. Browsers keep a ticket for one hostname, so it is the probe's. */
export const PRIME_PATH = "/prime";
/**
 * Caddy closes a QUIC connection that has had no request for this long. It counts from the ClientHello,
 * so this is also the longest handshake that can be measured.
 */
export const quicIdleMs = ({ quicTimeoutMs = 2000 }: Pick<Arm, "quicTimeoutMs">): number => quicTimeoutMs;
/** A browser sends a new hostname down an open QUIC connection to the same server, in Firefox even a TCP arm's. */
const quicPauseMs = (arm?: Arm) => (arm?.transport === "quic" ? quicIdleMs(arm) + 250 : 0);
/** For the browser to store the ticket, and see the connection close. */
const TICKET_PAUSE_MS = 100;
const pauseMs = (arm: Arm) => quicPauseMs(arm) || TICKET_PAUSE_MS;

export const withQuicTimeout = (arms: readonly Arm[], quicTimeoutMs?: number): Arm[] =>
  arms.map((arm) => (quicTimeoutMs && arm.transport === "quic" ? { ...arm, quicTimeoutMs } : arm));

/** What must come before a probe at `url`, given the arms of the impression's earlier probes. */
export function beforeProbe(arm: Arm, url: string, earlierArms: readonly Arm[]): Before | undefined {
  const waitMs = quicPauseMs(earlierArms.at(-1));
  if (arm.session !== "resumed") return waitMs ? [waitMs] : undefined;
  return [waitMs, new URL(PRIME_PATH, url).href, pauseMs(arm)];
}

/** The longest that an impression can take, if every request runs to its time-out. */
export function longestImpressionMs({
  arms,
  timeout_ms,
}: {
  arms: readonly Arm[];
  timeout_ms: number;
}): number {
  const requests = (arm: Arm) => (arm.session === "resumed" ? 2 : 1);
  return [...coldArms(arms), ...arms].reduce(
    (sum, arm) => sum + requests(arm) * (timeout_ms + pauseMs(arm)),
    0,
  );
}

/** Both ways: DNS, a hello with a hybrid key share, the rest of the handshake, the request and the page. */
const CONNECTION_BYTES = { tcp: 5500, quic: 9000 };
const HYBRID_SHARE_BYTES = 1100;
/** Packet headers and acknowledgements. */
const OVERHEAD = 1.08;
/** Of deployed chains, with the handshake's signature. */
const USUAL_CHAIN_BYTES = { rsa: 4400, ecdsa: 3500, dsa: 4400, "ml-dsa": 25_000 };

/** An estimate of a probe's traffic, its priming included. */
export function probeBytes(arm: Arm): number {
  const chainBytes = USUAL_CHAIN_BYTES[keyFamily(arm.key)] + arm.paddingBytes;
  const connection = CONNECTION_BYTES[arm.transport] + (isHybrid(arm.group) ? HYBRID_SHARE_BYTES : 0);
  const connections = arm.session === "resumed" ? 2 : 1;
  return Math.round(connections * connection + (chainBytes + arm.payloadBytes) * OVERHEAD);
}
