// Runs a program on the processor time that nothing else wants. This needs no privilege.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { spawnBound } from "../common/child.ts";
import { withDescendants } from "../common/cores.ts";

const [USUAL, LOWEST] = [0, 19];
const POLL_MS = 250;

/** The result ends the program's giving way, and waits for its exit status and all that it printed. */
export function startInBackground(command: string[]) {
  const lowered = process.platform === "linux" ? ["chrt", "--idle", "0"] : ["nice", "-n", String(LOWEST)];
  const child = spawnBound([...lowered, ...command], { stdio: ["ignore", "pipe", "pipe"] });
  const pid = child.pid as number;
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream?.setEncoding("utf8").on("data", (text) => (output += text));
  // It has a session of its own, so the terminal's signals do not reach it.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.once(signal, () => {
      if (child.exitCode === null) process.kill(-pid, signal);
      process.kill(process.pid, signal);
    });
  }
  let niceness = LOWEST;
  const polling = setInterval(() => {
    for (const member of withDescendants([pid])) setSessionNiceness(member, niceness);
  }, POLL_MS);
  const closed = once(child, "close").finally(() => clearInterval(polling));
  return async () => {
    niceness = USUAL;
    const [status] = await closed;
    return { status, output };
  };
}

/**
 * Linux shares time among sessions before it looks at a process's priority (see "autogroup" in sched(7)), and each
 * browser and store starts a session.
 */
function setSessionNiceness(pid: number, niceness: number): void {
  const file = `/proc/${pid}/autogroup`;
  try {
    if (!readFileSync(file, "utf8").endsWith(` ${niceness}\n`)) writeFileSync(file, String(niceness));
  } catch {
    // The process has ended, or the system has no such groups, or it takes only ten changes a second from this user.
  }
}
