/** Which cores processes may use, and how much they used them. Only Linux tells. */
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

/** A process or thread may end at any moment, and take its files with it. */
function orIfGone<T>(read: () => T, gone: T): T {
  try {
    return read();
  } catch {
    return gone;
  }
}

const procFile = (path: string) => orIfGone(() => readFileSync(`/proc/${path}`, "utf8"), "");
const threadsOf = (pid: number) =>
  orIfGone(() => readdirSync(`/proc/${pid}/task`), []).map((thread) => `${pid}/task/${thread}`);

export const programOf = (pid: number): string => procFile(`${pid}/comm`).trim();

export function withDescendants(pids: number[]): number[] {
  if (pids.length === 0) return [];
  const children = pids
    .flatMap(threadsOf)
    .flatMap((thread) => procFile(`${thread}/children`).match(/\d+/g) ?? []);
  return [...new Set([...pids, ...withDescendants(children.map(Number))])];
}

export function coresOf(pid: number): number[] {
  const list = /^Cpus_allowed_list:\s*(.+)/m.exec(procFile(`${pid}/status`))?.[1];
  return (list?.split(",") ?? []).flatMap((range) => {
    const [first = 0, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}

/** Where it cannot be done, the processes run anywhere, and their load is judged against all their cores. */
export function pin(pids: number[], cores: number[]): void {
  if (cores.length === 0) return;
  for (const pid of pids)
    spawnSync("taskset", ["--all-tasks", "--pid", "--cpu-list", cores.join(), String(pid)]);
}

export interface Usage {
  cpu_s: number;
  /** The share of the time that its busiest thread ran, or of all its cores that were in use. */
  busy: number;
  /** The longest share of the time that one of its threads waited for a core, and not for its own other threads. */
  starved: number;
}

/** Nanoseconds running and waiting, for each thread. The times in /proc/PID/stat tick only every 10 ms. */
const schedule = (pids: number[]) =>
  new Map(
    pids.flatMap(threadsOf).flatMap((thread) => {
      const [ran = 0, waited] = procFile(`${thread}/schedstat`).split(" ").map(Number);
      return waited === undefined ? [] : [[thread, { ran, waited }] as const];
    }),
  );

/** Starts a watch. Its result is undefined if the processes cannot be seen, or one ended and took its time along. */
export function watch(roots: number[]): (seconds: number) => Usage | undefined {
  const pids = withDescendants(roots);
  const before = schedule(pids);
  return (seconds) => {
    const after = schedule(withDescendants(roots));
    if (after.size === 0 || pids.some((pid) => !after.has(`${pid}/task/${pid}`))) return undefined;
    const spent = (kind: "ran" | "waited") =>
      [...after].map(([thread, times]) => (times[kind] - (before.get(thread)?.[kind] ?? 0)) / 1e9);
    const [ran, waited] = [spent("ran"), spent("waited")];
    const cpu_s = ran.reduce((sum, next) => sum + next);
    const cores = new Set(pids.flatMap(coresOf)).size;
    const share = (spentSeconds: number) => (seconds > 0 ? Math.min(1, spentSeconds / seconds) : 0);
    return {
      cpu_s,
      busy: share(Math.max(cpu_s / cores, ...ran)),
      starved: share(Math.max(0, ...waited.map((wait, index) => wait - (cpu_s - (ran[index] as number))))),
    };
  };
}
