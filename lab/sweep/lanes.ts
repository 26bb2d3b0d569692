/** Takes one kind of browser through its impressions, on as many lanes as the machine has room for. */
import { availableParallelism } from "node:os";
import { setTimeout } from "node:timers/promises";
import pLimit from "p-limit";
import { allEnded } from "../../common/all-ended.ts";
import type { Impression } from "../../study/rows.ts";
import type { BrowserName } from "../browsers/names.ts";
import type { Browser } from "../browsers/steered.ts";
import type { Conditions } from "../conditions.ts";
import type { Lab } from "../experiment.ts";
import type { Lane } from "../lane.ts";
import { watchLoad } from "../machine.ts";
import type { SlotKind } from "../publisher-page.ts";
import { pace, TOO_BUSY } from "./pace.ts";

/** With more browsers starting at once, one might take too long. */
const STARTS_A_CORE = 4;

export interface Step {
  conditions: Conditions;
  /** Of the link's losses. */
  seed?: string;
  slot?: SlotKind;
}

export interface LaneOptions<Kind> {
  /** A fixed number of lanes, however busy the machine. */
  parallel?: number;
  /** Once it aborts, no impression starts. */
  signal?: AbortSignal;
  /** Called after the first impression, with the time that each of the rest will add. */
  onPace?(lanes: number, stepMs: number): void;
  onImpression?(step: Kind, impression: Impression): void;
}

export async function takeSteps<Kind extends Step>(
  lab: Lab,
  name: BrowserName,
  steps: readonly Kind[],
  { parallel, signal, onPace, onImpression }: LaneOptions<Kind> = {},
): Promise<void> {
  const waiting = [...steps];
  const next = () => (signal?.aborted ? undefined : waiting.shift());
  async function take(lane: Lane, browser: Browser, step: Kind) {
    const [started, load] = [performance.now(), watchLoad()];
    await lane.setConditions(step.conditions, step.seed);
    const impression = await lane.impress(browser, { slot: step.slot });
    onImpression?.(step, impression);
    return { conditions: step.conditions, started, ms: performance.now() - started, load: load() };
  }

  if (waiting.length === 0 || signal?.aborted) return;
  const firstBrowser = await lab.openBrowser(name);
  const first = next();
  if (!first) return firstBrowser.close();
  const pilot = await take(lab, firstBrowser, first);
  if (waiting.length === 0 || signal?.aborted) return firstBrowser.close();
  const rest = waiting.map(({ conditions }) => conditions);
  const { lanes, serialMs } = pace(lab.study.arms, pilot, rest);
  let open = lab.link.kind === "relay" ? 1 : Math.min(parallel ?? lanes, rest.length);
  onPace?.(open, serialMs / rest.length / open);

  // A browser that starts disturbs every timing, so all start while none is measured.
  const inBatches = pLimit(STARTS_A_CORE * availableParallelism());
  const start = async (lane: Lane) => ({ lane, browser: await lane.openBrowser(name) });
  const others = await allEnded((await lab.otherLanes(open - 1)).map((lane) => inBatches(start, lane)));
  // Opening a page is the heaviest part of an impression, so the lanes do it at different times.
  const staggerMs = Math.min(serialMs / rest.length / open, 1000);
  let lastClosed = 0;
  await allEnded(
    [{ lane: lab, browser: firstBrowser }, ...others].map(async ({ lane, browser }, index) => {
      await setTimeout(index * staggerMs);
      for (let step = next(); step; step = next()) {
        const { started, load } = await take(lane, browser, step).catch((error) => {
          waiting.length = 0;
          throw error;
        });
        if (!parallel && open > 1 && load > TOO_BUSY && started > lastClosed) {
          [open, lastClosed] = [open - 1, performance.now()];
          break;
        }
      }
      await browser.close();
    }),
  );
}
