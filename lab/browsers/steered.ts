import { setTimeout } from "node:timers/promises";
import { watch } from "../../common/cores.ts";
import { watchLoad } from "../machine.ts";
import { type Publisher, steeringScript, type Tab } from "../publisher.ts";
import { type LaunchOptions, launchBrowser } from "./launch.ts";
import type { BrowserName } from "./names.ts";

const PAGE_WAIT_MS = 60_000;
const SETTLE_STEP_MS = 250;
const MAX_SETTLE_STEPS = 16;
const QUIET = 0.25;

export interface Browser {
  name: BrowserName;
  /** Takes the browser to a published page that holds the steering script. */
  visit(tab: Tab): Promise<void>;
  /** Waits for `work`, and fails if the browser dies or `ms` pass first. */
  during<T>(work: Promise<T>, ms: number, what: string): Promise<T>;
  close(): Promise<void>;
}

export async function openBrowser(
  name: BrowserName,
  publisher: Publisher,
  options: Omit<LaunchOptions, "url">,
  signal?: AbortSignal,
): Promise<Browser> {
  let current = publisher.publish("start", `<!doctype html><title>Firstflight lab</title>${steeringScript}`);
  const { pid, crashed, close } = await launchBrowser(name, { ...options, url: current.url });

  async function during<T>(work: Promise<T>, ms: number, what: string): Promise<T> {
    const over = new AbortController();
    const late = setTimeout(ms, undefined, {
      signal: AbortSignal.any([over.signal, signal ?? over.signal]),
    }).then(
      () => Promise.reject(new Error(`${name} did not ${what} within ${Math.round(ms / 1000)} s.`)),
      () => Promise.reject(signal?.reason),
    );
    return Promise.race([work, crashed, late]).finally(() => over.abort());
  }

  try {
    await during(current.ready(), PAGE_WAIT_MS, "start");
    await during(settles(pid), PAGE_WAIT_MS, "settle");
  } catch (error) {
    await close();
    throw error;
  }
  return {
    name,
    during,
    close,
    async visit(tab) {
      await during(Promise.all([current.leaveFor(tab.url), tab.ready()]), PAGE_WAIT_MS, "open a page");
      current = tab;
    },
  };
}

/** A browser goes on starting up after its first page, and that work would land in the first timings. */
async function settles(pid: number): Promise<void> {
  for (let step = 0; step < MAX_SETTLE_STEPS; step++) {
    const [load, usage] = [watchLoad(), watch([pid])];
    await setTimeout(SETTLE_STEP_MS);
    if (load() < QUIET) return;
    // A machine that is busy with other work may never be quiet, so it is enough that the browser wants no more time.
    const own = usage(SETTLE_STEP_MS / 1000);
    if (own && own.busy + own.starved < QUIET) return;
  }
}
