/** What an arm's probes must look like. The judge, the start-up proof, `doctor` and the quality checks read this. */
import type { Arm } from "./arm.ts";

export interface Expectations
  extends Pick<Arm, "version" | "cipher" | "transport" | "session" | "quicTimeoutMs"> {
  /** The body is more than the probe page, which fits one packet. */
  hasPayload?: true;
  /** The fewest round trips before the TLS handshake starts, and in it before the request can go. */
  roundTrips: { transport: number; tls: number };
}

/** An arm of a revision that was stored before there were kinds has neither `transport` nor `session`. */
export function expectationsOf({
  version,
  cipher,
  transport = "tcp",
  session = "full",
  payloadBytes,
  quicTimeoutMs,
}: Arm): Expectations {
  // False Start brings TLS 1.2 down to one too.
  const roundTrips =
    transport === "tcp" ? { transport: 1, tls: 1 } : { transport: 0, tls: session === "resumed" ? 0 : 1 };
  return {
    version,
    cipher,
    transport,
    session,
    roundTrips,
    ...(payloadBytes > 0 && { hasPayload: true }),
    ...(quicTimeoutMs && { quicTimeoutMs }),
  };
}

/** Whether the request goes with the first packet: 0-RTT. */
export const sendsEarly = ({ roundTrips }: Expectations): boolean => roundTrips.tls === 0;

export interface Negotiated {
  version?: string | null;
  cipher?: string | null;
  resumed?: boolean | null;
  transport?: string | null;
  early_data?: boolean | null;
}

/** How a handshake differs from the one that was expected, if it does. */
export function departure(expected: Expectations, got: Negotiated): "mismatch" | "resumed" | undefined {
  if (got.version !== expected.version || got.cipher !== expected.cipher) return "mismatch";
  if ((got.transport ?? "tcp") !== expected.transport) return "mismatch";
  if (Boolean(got.resumed) !== (expected.session === "resumed")) return got.resumed ? "resumed" : "mismatch";
  if (sendsEarly(expected) && !got.early_data) return "mismatch";
}
