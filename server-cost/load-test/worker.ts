import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { spawnBound, stopChild } from "../../common/child.ts";
import { pin } from "../../common/cores.ts";
import type { Step } from "../primitives.ts";
import type { Job, Tally } from "./drive.ts";
import type { Timed } from "./time-primitives.ts";
import type { Order } from "./worker.process.ts";

// Room for a turn's garbage, collected after it: a pause within one would pass for the server's latency.
const NODE_FLAGS = ["--no-warnings", "--expose-gc", "--min-semi-space-size=96", "--max-semi-space-size=96"];

/** Takes one order at a time. */
export interface Worker {
  pid: number;
  drive(job: Job): Promise<Tally>;
  time(step: Step, ms: number): Promise<Timed>;
  collectGarbage(): Promise<unknown>;
  close(): Promise<void>;
}

export function startWorker(cores: number[], signal?: AbortSignal): Worker {
  const script = fileURLToPath(import.meta.resolve("#package/dist/server-cost/load-test/worker.process.js"));
  const child = spawnBound([process.execPath, ...NODE_FLAGS, script], {
    stdio: ["ignore", "ignore", "inherit", "ipc"],
    serialization: "advanced",
  });
  const pid = child.pid as number;
  const ended = new AbortController();
  child.on("exit", () => ended.abort(new Error("A load generator ended unexpectedly. Run the test again.")));
  const stopped = AbortSignal.any([ended.signal, ...(signal ? [signal] : [])]);
  pin([pid], cores);

  async function ask<Answer>(order: Order): Promise<Answer> {
    stopped.throwIfAborted();
    child.send(order);
    const [answer] = await once(child, "message", { signal: stopped }).catch((error) => {
      throw error.cause ?? error;
    });
    return answer;
  }

  return {
    pid,
    drive: (job) => ask({ job }),
    time: (step, ms) => ask({ step, ms }),
    collectGarbage: () => ask("collect"),
    close: () => stopChild(child),
  };
}
