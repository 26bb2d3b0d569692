// Runs a program on the processor time that nothing else wants. This needs no privilege.
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { spawnBound } from "../common/child.ts";

const LOWEST = "19";
const POLL_MS = 100;

/** Gives the program's exit status and all that it printed. */
export async function runInBackground(command: string[]) {
  const isLinux = process.platform === "linux";
  const child = spawnBound(["nice", "-n", LOWEST, ...(isLinux ? ["chrt", "--idle", "0"] : []), ...command], {
    stdio: ["ignore", "pipe", "pipe"],
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream?.setEncoding("utf8").on("data", (text) => (output += text));
  // It has a session of its own, so the terminal's signals do not reach it.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.once(signal, () => {
      if (child.exitCode === null) process.kill(-(child.pid as number), signal);
      process.kill(process.pid, signal);
    });
  }
  const lowering = isLinux ? setInterval(sessionLowerer(child.pid as number), POLL_MS) : undefined;
  const [status] = await once(child, "close");
  clearInterval(lowering);
  return { status, output };
}

/**
 * Linux shares time equally among sessions before it looks at a process's priority (see "autogroup" in sched(7)), and
 * each browser and store starts a session. Each call of the result lowers the new sessions among `root`'s descendants.
 */
function sessionLowerer(root: number) {
  const family = new Set([root]);
  const done = new Set<number>();
  return () => {
    const living = new Set(readdirSync("/proc").map(Number).filter(Boolean));
    for (const set of [family, done]) for (const pid of set.difference(living)) set.delete(pid);
    for (const pid of living.difference(done)) {
      try {
        const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
        const [, parent, , session] = stat
          .slice(stat.lastIndexOf(")") + 2)
          .split(" ")
          .map(Number);
        if (family.has(parent as number)) family.add(pid);
        if (family.has(pid) && session === pid) writeFileSync(`/proc/${pid}/autogroup`, LOWEST);
        done.add(pid);
      } catch (error) {
        // Linux takes ten such changes a second from users other than root. Any other error is final.
        if ((error as NodeJS.ErrnoException).code !== "EAGAIN") done.add(pid);
      }
    }
  };
}
