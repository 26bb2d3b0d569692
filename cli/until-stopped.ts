import { STOP_SIGNALS } from "../common/temporary.ts";

/** A signal that aborts on Ctrl-C or SIGTERM, so that a command can end what it started. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  // The handlers stay, since one Ctrl-C can arrive twice: from the terminal, and passed on by npm.
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => controller.abort(new Error("Stopped.")));
  }
  return controller.signal;
}

export function untilStopped(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    signal.addEventListener("abort", () => resolve());
  });
}
