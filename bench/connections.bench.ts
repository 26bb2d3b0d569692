/** How far are Chromium's and Firefox's times from whole round trips, over TCP and QUIC, full and resumed? */
import type { Probe } from "../study/rows.ts";
import { kindsStudy, table } from "../test/lab/kinds.ts";
import { type Benchmark, type Case, lowerIsBetter, median } from "./case.ts";
import { withLab } from "./with-lab.ts";

const ALLOWED_MS = 10;

export const run: Benchmark = ({ quick }) =>
  withLab(kindsStudy, { rttMs: 100 }, async (lab) => {
    const [other = lab] = await lab.otherLanes(1);
    const viewers = [
      { name: "chromium", lane: lab, browser: await lab.openBrowser("chromium") },
      { name: "firefox", lane: other, browser: await other.openBrowser("firefox") },
    ];
    const measured = viewers.map(async ({ name, lane, browser }) => {
      const cases: Case[] = [];
      for (const rttMs of quick ? [100] : [50, 100, 200]) {
        await lane.setConditions({ rttMs });
        const probes: Probe[] = [];
        for (let left = quick ? 1 : 5; left > 0; left--) probes.push(...(await lane.impress(browser)).probes);
        cases.push(...Object.keys(table).map((id) => excessOf(`${name}, ${rttMs} ms`, id, rttMs, probes)));
      }
      return cases;
    });
    return (await Promise.all(measured)).flat();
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
