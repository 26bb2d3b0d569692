import { rmSync } from "node:fs";
import { rm } from "node:fs/promises";

export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const EVERYTHING = { recursive: true, force: true };
const pending = new Set<string>();

function removeAll(): void {
  for (const path of pending) rmSync(path, EVERYTHING);
}

function onSignal(signal: NodeJS.Signals): void {
  // A command that handles the signal itself winds its work down.
  if (process.listenerCount(signal) > 1) return;
  removeAll();
  process.off(signal, onSignal).kill(process.pid, signal);
}

function watch(change: "on" | "off"): void {
  process[change]("exit", removeAll);
  for (const signal of STOP_SIGNALS) process[change](signal, onSignal);
}

/** Removes the file or folder at `path` when `work` ends, however it ends: Ctrl-C included. */
export async function withTemporary<Result>(path: string, work: () => Promise<Result>): Promise<Result> {
  if (pending.size === 0) watch("on");
  pending.add(path);
  try {
    return await work();
  } finally {
    // If it could not be made, the error of `work` says why.
    await rm(path, EVERYTHING).catch(() => {});
    pending.delete(path);
    if (pending.size === 0) watch("off");
  }
}
