/**
 * Every command, route and dashboard page, as users call them, on a pilot's data and on ten times the 2014
 * paper's. The study and the seed are not those that `queries` uses. Each time stands against its limit.
 */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Benchmark, lowerIsBetter } from "./case.ts";
import { requireEveryCommand, timeCommands, timeServices } from "./interfaces/commands.ts";
import { timePages, timeRoutes } from "./interfaces/dashboard.ts";
import { fillStore, type Size, writeInputs } from "./interfaces/inputs.ts";
import { Stopwatch } from "./interfaces/stopwatch.ts";

const pilot = { impressions: 2000, hosts: 1000 };
const tenPapers = { impressions: 10 * 273_533, hosts: 10 * 473_802 };

async function timeAll(size: Size): Promise<Stopwatch> {
  const folder = mkdtempSync(join(tmpdir(), "firstflight-bench-"));
  const [watch, data] = [new Stopwatch(), join(folder, "data")];
  try {
    await fillStore(data, size);
    writeInputs(folder);
    await timeCommands(watch, folder, data);
    await timeRoutes(watch, data);
    await timePages(watch, data);
    await timeServices(watch, data);
    await requireEveryCommand(watch);
    return watch;
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

export const run: Benchmark = async ({ quick }) => {
  // The environment may name a real server, which a benchmark must not fill.
  delete process.env.FIRSTFLIGHT_CLICKHOUSE_URL;
  const small = await timeAll(pilot);
  const large = quick ? small : await timeAll(tenPapers);
  return [...large.laps].map(([name, { ms, limitMs }]) => {
    const note = quick ? "" : `${Math.round(small.laps.get(name)?.ms ?? Number.NaN)} ms on the pilot`;
    return lowerIsBetter({ case: name, ours: ms, peer: limitMs, unit: "ms", note });
  });
};
