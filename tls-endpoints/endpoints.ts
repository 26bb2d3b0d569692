import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import type { Arm } from "../study/arm.ts";
import { type EndpointReport, REPORT_INTERVAL_MS } from "../study/endpoint-report.ts";
import { longestImpressionMs, quicIdleMs } from "../study/probe-needs.ts";
import { ActivityLog } from "./activity-log.ts";
import { chainSource } from "./chain-source.ts";
import { ignore } from "./engine.ts";
import type { Listener } from "./listener.ts";
import { ListenerSet } from "./listener-set.ts";
import type { Content } from "./pages.ts";
import type { LabAuthority } from "./pki/lab-authority.ts";
import { Ports } from "./ports.ts";
import type { Arms, Unserved } from "./proven-listeners.ts";
import type { Address } from "./splice.ts";
import { startWorkers } from "./workers.ts";

/** A collector goes on planning from the study and the report that it had, for a moment after each has changed. */
const COLLECTOR_LAG_MS = 5000;

export interface EndpointOptions {
  study: Arms & { timeout_ms: number };
  /** Issues the chains that the study does not bring. */
  authority: LabAuthority;
  content: Omit<Content, "voucherKey">;
  /** Signs each account for its probe. Without it, as in a load test, no probe would count. */
  voucherKey?: Uint8Array;
  host?: string;
  /** Every port serves every arm, over TCP and UDP. 0 takes any free one. */
  ports?: number[];
  workers?: number;
  /** Where names outside the probe domain go, by the PROXY protocol. */
  passTo?: Address;
  /** `address` is where they listen, which only the caller knows to be where viewers find them. */
  onReport?: (report: EndpointReport, address: EndpointReport["address"]) => unknown;
}

export interface Endpoints {
  readonly ports: number[];
  readonly unserved: Unserved[];
  readonly serving: string[];
  /** Calls `onReport` now. */
  report(): void;
  /** Rejects if a worker or Caddy dies. */
  crashed: Promise<never>;
  /** The processes that do an arm's TLS, and the port that reaches them with nothing between. */
  engineOf(arm: Arm): { pids: number[]; port: number };
  /**
   * Takes up an edited study, renewed certificates and fresh staples, without dropping a probe. If a port cannot be
   * opened, it throws and changes nothing. It also throws if some arm had to keep its earlier listener.
   */
  reload(study?: EndpointOptions["study"], ports?: number[]): Promise<void>;
  close(): Promise<void>;
}

const describe = (unserved: Unserved[]) =>
  unserved.map(({ arm, reason }) => `\n  ${arm.id}: ${reason}`).join("");

export async function startEndpoints(options: EndpointOptions): Promise<Endpoints> {
  const { passTo, onReport } = options;
  let { study, ports = [0] } = options;
  let crash: (part: string) => void;
  const crashed = new Promise<never>((_, reject) => {
    crash = (part) => reject(new Error(`${part} ended unexpectedly. Start the endpoints again.`));
  });
  crashed.catch(ignore);

  const content = { ...options.content, voucherKey: options.voucherKey };
  const folder = mkdtempSync(join(tmpdir(), "firstflight-"));
  const pagesSocket = join(folder, "pages");
  const log = new ActivityLog();
  const workers = startWorkers(options.workers ?? availableParallelism(), (worker, activity) =>
    log.add(worker, activity, Math.max(...study.arms.map(quicIdleMs))),
  );
  const sockets = new Ports(workers, options.host);
  const chainOf = chainSource(options.authority);
  const set = new ListenerSet({ content, pagesSocket, chainOf, onCaddyExit: () => crash("Caddy") });
  const host = randomBytes(8).toString("hex");
  let reporter: NodeJS.Timeout | undefined;

  const serving = () => set.serving.map(({ arm }) => arm.definition);
  const report = (isLast = false) =>
    onReport?.(
      {
        ...log.take(isLast),
        host,
        serving: serving(),
        chains: Object.fromEntries(set.serving.map(({ arm, shape }) => [arm.definition, shape])),
        unserved: Object.fromEntries(set.unserved.map(({ arm, reason }) => [arm.definition, reason])),
        answering: set.answering,
        problems: log.problems,
      },
      { domain: study.endpoints.domain, ports },
    );

  const route = ({ endpoints: { domain }, timeout_ms }: typeof study, listeners: Listener[]) =>
    // A little past the browser's own time-out, so that a stall ends as "timed out" and not as "refused".
    workers.order({ route: { domain, listeners, content, timeoutMs: timeout_ms + 1000, passTo } });
  const impressionMs = (of: typeof study) => longestImpressionMs(of) + COLLECTOR_LAG_MS;

  async function load(next: typeof study, nextPorts: number[]) {
    const hasQuic = next.arms.some(({ transport }) => transport === "quic");
    const bound = await sockets.bind(nextPorts, hasQuic);
    await set
      .load(next, impressionMs(next), async (listeners) => {
        await route(next, listeners);
        await bound.hand(impressionMs(study));
        [study, ports] = [next, bound.ports];
      })
      .finally(bound.release);
    if (set.outdated.length > 0) throw new Error(`These arms keep their listeners:${describe(set.outdated)}`);
  }

  /** Loads and tidying both change the routes, so they take turns. */
  const inTurn = pLimit(1);

  let tickedAt = Number.POSITIVE_INFINITY;
  function tick() {
    // A machine that was paused or swapping answered no probe, and a time-out then is not the browser's.
    if (performance.now() - tickedAt > REPORT_INTERVAL_MS + study.timeout_ms / 2) set.noteBreak();
    tickedAt = performance.now();
    set.dropExpiring();
    report();
    inTurn(async () => {
      if (set.stopRetired()) await route(study, set.listeners);
      await sockets.tidy();
    }).catch(ignore);
  }

  async function stop() {
    clearInterval(reporter);
    crash = ignore;
    await workers.stop();
    // Waits for the changes under way.
    await inTurn(ignore);
    await set.close();
    rmSync(folder, { recursive: true, force: true });
  }

  try {
    await workers.orderFirst({ answerCaddy: { path: pagesSocket, content } });
    await load(study, ports);
    if (set.serving.length === 0) throw new Error(`These arms cannot be served:${describe(set.unserved)}`);
  } catch (error) {
    await stop();
    throw error;
  }
  workers.exited.then(() => crash("An endpoint worker"));
  reporter = setInterval(tick, REPORT_INTERVAL_MS);
  report();

  return {
    crashed,
    reload: (next, nextPorts) => inTurn(() => load(next ?? study, nextPorts ?? ports)),
    report: () => void report(),
    get ports() {
      return ports;
    },
    get unserved() {
      return set.unserved;
    },
    get serving() {
      return serving();
    },
    engineOf(arm) {
      const { caddy, listener } = set.provenFor(arm) ?? {};
      return { pids: caddy ? [caddy.pid] : workers.pids, port: listener?.caddyPort ?? (ports[0] as number) };
    },
    async close() {
      // The collector takes a failure after the last ordinary report to be ours.
      clearInterval(reporter);
      await report();
      await workers.order("drain").catch(ignore);
      await stop();
      report(true);
    },
  };
}
