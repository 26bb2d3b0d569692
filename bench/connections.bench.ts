/** How far are Chromium's and Firefox's times from whole round trips, over TCP and QUIC, full and resumed? */
import { setTimeout } from "node:timers/promises";
import type { Probe } from "../study/rows.ts";
import { kindsStudy, table } from "../test/lab/kinds.ts";
import { type Benchmark, type Case, lowerIsBetter, median } from "./case.ts";
import { withLab } from "./with-lab.ts";

const ALLOWED_MS = 10;

export const run: Benchmark = ({ quick }) =>
  withLab(kindsStudy, { rttMs: 100 }, async (lab) => {
    const viewers = (["chromium", "firefox"] as const).flatMap((name) =>
      (quick ? [100] : [50, 100, 200]).map((rttMs) => ({ name, rttMs })),
    );
    const lanes = [lab, ...(await lab.otherLanes(viewers.length - 1))];
    const opened = await Promise.all(
      viewers.map(async (viewer, index) => {
        const lane = lanes[index] ?? lab;
        await lane.setConditions({ rttMs: viewer.rttMs });
        return { ...viewer, lane, browser: await lane.openBrowser(viewer.name) };
      }),
    );
    const cases = opened.map(async ({ name, rttMs, lane, browser }, index) => {
      await setTimeout(index * 700);
      const probes: Probe[] = [];
      for (let left = quick ? 1 : 7; left > 0; left--) probes.push(...(await lane.impress(browser)).probes);
      return Object.keys(table).map((id) => excessOf(`${name}, ${rttMs} ms`, id, rttMs, probes));
    });
    return (await Promise.all(cases)).flat();
  });

/** The larger of the two medians' distances from their round trips. */
function excessOf(viewer: string, id: string, rttMs: number, all: Probe[]): Case {
  const probes = all.filter(({ suite }) => suite === id);
  const counted = probes.filter(({ outcome }) => outcome === "ok");
  const [, connect, firstByte] = table[id] ?? [];
  const excess = (metric: "connect" | "first_byte", trips?: number | null) =>
    trips ? Math.abs(median(counted.flatMap((probe) => probe[metric] ?? [])) - trips * rttMs) : 0;
  return lowerIsBetter({
    case: `${viewer}, ${id}`,
    ours: Math.max(excess("connect", connect), excess("first_byte", firstByte)),
    peer: ALLOWED_MS,
    unit: "ms",
    note: `${counted.length} of ${probes.length} counted`,
  });
}
