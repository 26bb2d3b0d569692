import { type ChildProcess, execFileSync } from "node:child_process";
import type { Socket } from "node:dgram";
import type { Server } from "node:net";
import { fileURLToPath } from "node:url";
import pLimit from "p-limit";
import { spawnBound, stopChild } from "../common/child.ts";
import { ignore } from "./engine.ts";
import type { Activity, Order, Primed } from "./worker-messages.ts";

const V8_FLAGS = [
  // A pause adds to the handshakes that are being timed. A small young heap keeps each near 1 ms, not 16.
  "--min-semi-space-size=4",
  "--max-semi-space-size=4",
  "--no-parallel-scavenge",
  // Sockets reach the old heap and die there. These keep the rest out of it, and collect it less often.
  "--no-allocation-site-pretenuring",
  "--initial-old-space-size=64",
];

/** V8 may drop a flag in any release, and Node does not start with one that it does not know. */
export function knownFlags(flags: readonly string[]): string[] {
  const listing = execFileSync(process.execPath, ["--v8-options"], { encoding: "utf8" });
  return flags.filter((flag) => listing.includes(`  --${/^--(?:no-)?([^=]+)/.exec(flag)?.[1]} (`));
}

// OpenSSL makes hundreds of short-lived allocations in a handshake.
const MALLOC_CACHE = "glibc.malloc.tcache_count=4096";

export interface Workers {
  pids: number[];
  /** Settles when any worker ends. */
  exited: Promise<unknown>;
  /** Resolves when every worker has carried the order out. */
  order(order: Order, server?: Server): Promise<void>;
  /** For work whose state must be in one process: QUIC, and Caddy's pages. */
  orderFirst(order: Order, socket?: Socket): Promise<void>;
  stop(): Promise<void>;
}

export function startWorkers(
  count: number,
  onActivity: (worker: number, activity: Activity) => void,
): Workers {
  const script = fileURLToPath(import.meta.resolve("#package/dist/tls-endpoints/worker.process.js"));
  // The warnings are for weak DH sizes, which a study asks for on purpose.
  const flags = [...knownFlags(V8_FLAGS), "--no-warnings"];
  const children: ChildProcess[] = Array.from({ length: count }, (_, index) =>
    spawnBound([process.execPath, ...flags, script], {
      env: { ...process.env, GLIBC_TUNABLES: MALLOC_CACHE },
      stdio: ["ignore", "ignore", "inherit", "ipc"],
      serialization: "advanced",
    }).on("message", (message: Activity | Primed | "done") => {
      if (message === "done") return;
      if ("primed" in message) for (const child of children) child.send(message, ignore);
      else onActivity(index, message);
    }),
  );
  const exited = Promise.race(
    children.map((child) => new Promise((resolve) => child.on("exit", resolve).on("error", resolve))),
  );
  const failed = exited.then(() => Promise.reject(new Error("An endpoint worker ended unexpectedly.")));
  failed.catch(() => {});

  const send = (child: ChildProcess, order: Order, handle?: Server | Socket) =>
    new Promise<void>((resolve) => {
      const onMessage = (message: unknown) =>
        message === "done" && child.off("message", onMessage) && resolve();
      child.on("message", onMessage).send(order, handle);
    });

  // A "done" does not say which order it answers, so they go one at a time.
  const queue = pLimit(1);
  async function inTurn(to: ChildProcess[], order: Order, handle?: Server | Socket) {
    await Promise.race([queue(() => Promise.all(to.map((child) => send(child, order, handle)))), failed]);
  }

  return {
    pids: children.map(({ pid }) => pid as number),
    exited,
    order: (order, server) => inTurn(children, order, server),
    orderFirst: (order, socket) => inTurn(children.slice(0, 1), order, socket),
    async stop() {
      await Promise.all(children.map(stopChild));
    },
  };
}
