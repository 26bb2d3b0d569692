import { availableParallelism } from "node:os";
import { coresOf, watch, withDescendants } from "../../common/cores.ts";
import type { LoadSlice } from "../rows.ts";
import type { Job, Tally } from "./drive.ts";
import { startWorker } from "./worker.ts";

/** More than a few would only add start-up time: one is enough for one core of a server. */
const USUAL_MAX = 4;

export type Turn = Pick<
  LoadSlice,
  | "seconds"
  | "requests"
  | "errors"
  | "body_bytes"
  | "chain_bytes"
  | "server_cpu_s"
  | "server_busy"
  | "generator_busy"
  | "starved"
  | "latency_values"
  | "latency_counts"
> & { header?: string };

export interface Generators {
  /** Shares the job's connections among the generators, and watches them and the server's processes. */
  turn(job: Job, serverPids: number[]): Promise<Turn>;
  close(): Promise<void>;
}

function added<Key>(counts: Iterable<[Key, number]>[]): Map<Key, number> {
  const totals = new Map<Key, number>();
  for (const part of counts) for (const [key, count] of part) totals.set(key, (totals.get(key) ?? 0) + count);
  return totals;
}

export function startGenerators(reserved: number[], count?: number, signal?: AbortSignal): Generators {
  const free = coresOf(process.pid).filter((core) => !reserved.includes(core));
  const length = count ?? Math.max(1, Math.min(USUAL_MAX, availableParallelism() - reserved.length));
  const workers = Array.from({ length }, () => startWorker(free, signal));

  /** A polling generator must take no core from the server, nor from another generator. */
  function canPoll(serverPids: number[]): boolean {
    const taken = withDescendants(serverPids).flatMap(coresOf);
    return length <= free.length && taken.length > 0 && !taken.some((core) => free.includes(core));
  }

  async function turn(job: Job, serverPids: number[]): Promise<Turn> {
    const active = workers.slice(0, job.concurrency);
    const { polls = canPoll(serverPids) } = job;
    const [watchServer, watchGenerators] = [watch(serverPids), watch(active.map(({ pid }) => pid))];
    const tallies = await Promise.all(
      active.map((worker, index) =>
        worker.drive({ ...job, polls, concurrency: Math.floor((job.concurrency + index) / active.length) }),
      ),
    );
    const sum = (field: "requests" | "bodyBytes") =>
      tallies.reduce((total, tally) => total + tally[field], 0);
    const most = (read: (tally: Tally) => number) => Math.max(...tallies.map(read));
    const seconds = most((tally) => tally.seconds);
    const generator = watchGenerators(seconds);
    await Promise.all(active.map((worker) => worker.collectGarbage()));
    // By now the server has also done what it put off, such as closing.
    const server = watchServer(seconds);
    const latencies = added(tallies.map((tally) => tally.latencies));
    return {
      seconds,
      requests: sum("requests"),
      errors: Object.fromEntries(added(tallies.map((tally) => Object.entries(tally.errors)))),
      body_bytes: sum("bodyBytes"),
      chain_bytes: most((tally) => tally.chainBytes),
      server_cpu_s: server?.cpu_s ?? null,
      server_busy: server?.busy ?? null,
      generator_busy: Math.max(
        0,
        (generator?.busy ?? most(({ awake }) => awake)) - Math.min(...tallies.map(({ polling }) => polling)),
      ),
      starved: Math.max(server?.starved ?? 0, generator?.starved ?? 0),
      latency_values: [...latencies.keys()],
      latency_counts: [...latencies.values()],
      header: tallies.find((tally) => tally.server)?.server,
    };
  }

  return { turn, close: async () => void (await Promise.all(workers.map((worker) => worker.close()))) };
}
