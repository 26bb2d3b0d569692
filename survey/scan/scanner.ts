/** Scans hosts, and returns a row for each. */
import { isIP } from "node:net";
import { Roots } from "../certificates/roots.ts";
import { open } from "../checks/opening.ts";
import { isHostname } from "../lists/target.ts";
import { Dialer, type Limits } from "../network/dialer.ts";
import { Blocklist } from "../network/guard.ts";
import { type Atlas, type Failure, locate } from "../network/locate.ts";
import { createResolver } from "../network/resolver.ts";
import { type Findings, type HostRow, nothingKnown, type Status, type Target } from "../rows.ts";
import { conclude } from "./conclude.ts";
import { Connections } from "./connections.ts";
import { examine } from "./examine.ts";
import { Handshaker } from "./handshaker.ts";

interface ScannerSettings extends Limits {
  allowPrivate?: boolean;
  blocklist?: Blocklist;
  roots?: Roots;
  /** Name servers, in place of the machine's. */
  resolvers?: string[];
  /** Makes scans that are under way throw, so that none is recorded as a server's failure. */
  signal?: AbortSignal;
}

/** A host that asked to be left alone, or that began to block the scan, is not tried under another name. */
const FINAL: Status[] = ["ok", "blocked", "blocklisted"];

/** A scan in which every question got an answer can still fall short. */
function shortfallOf({ suites, chains, all_found }: Findings, connections: Connections): Failure | undefined {
  if (connections.isSlow) return { status: "timeout", detail: "its answers stall after the ServerHello" };
  if (suites.length === 0)
    return { status: "tls_error", detail: "it answers, but goes through with no suite" };
  if (chains.length === 0 && connections.unreadable)
    return { status: "tls_error", detail: connections.unreadable };
  return all_found ? undefined : { status: "tls_error", detail: "its answers break off" };
}

export class Scanner {
  readonly #dialer: Dialer;
  readonly #atlas: Atlas;
  readonly #roots: Roots;
  readonly #signal: AbortSignal | undefined;

  constructor(options: ScannerSettings) {
    const { allowPrivate = false, blocklist = new Blocklist(), roots = new Roots(), signal } = options;
    this.#dialer = new Dialer(options, signal);
    this.#atlas = {
      allowPrivate,
      blocklist,
      resolve: createResolver(options.resolvers, options.timeoutMs, signal),
    };
    this.#roots = roots;
    this.#signal = signal;
  }

  async scan(target: Target, name = target.host): Promise<HostRow> {
    const time = new Date().toISOString();
    const row = (
      outcome: Failure | undefined,
      connections?: Connections,
      findings = nothingKnown,
    ): HostRow => {
      this.#signal?.throwIfAborted();
      const { host, port, rank } = target;
      const { status = "ok", detail = null } = outcome ?? {};
      const [address = null, count = 0] = [connections?.place.address, connections?.count];
      return { host, port, status, detail, rank, name, address, time, connections: count, ...findings };
    };

    const place = await locate(name, target.port, this.#atlas);
    if ("status" in place) return row(place);
    const connections = new Connections(place, this.#dialer);
    const opening = await open(connections);
    if ("status" in opening) return row(opening, connections);
    const handshaker = new Handshaker(connections, opening.hello);
    const findings = conclude(await examine(handshaker, opening), name, this.#roots);
    return row(handshaker.failure ?? shortfallOf(findings, connections), connections, findings);
  }

  /** Tries the bare name, and then `www.`, since a ranking lists domains and not servers. */
  async scanSite(target: Target): Promise<HostRow> {
    const { host } = target;
    const bare = await this.scan(target);
    const hasWww = !isIP(host) && isHostname(host) && !host.startsWith("www.");
    if (!hasWww || FINAL.includes(bare.status) || bare.suites.length > 0) return bare;
    const www = await this.scan(target, `www.${host}`);
    const isBetter =
      FINAL.includes(www.status) || www.suites.length > 0 || bare.status === "invalid_hostname";
    const kept = isBetter && www.status !== "invalid_hostname" ? www : bare;
    return { ...kept, connections: bare.connections + www.connections };
  }
}
