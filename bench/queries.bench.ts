/**
 * The views on 50 million synthetic probes, against ClickHouse's exact quantiles over the raw rows.
 * Making the data takes most of the time: set FIRSTFLIGHT_BENCH_DATA to a folder to keep it between runs.
 */
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { conditionsOf, readSettings } from "../analysis/queries/conditions.ts";
import type { Question } from "../analysis/question/question.ts";
import { views } from "../analysis/views/all.ts";
import { levels } from "../analysis/views/percentiles.ts";
import { type ViewName, viewNames } from "../analysis/views/view.ts";
import { openStore } from "../store/open.ts";
import { Store } from "../store/store.ts";
import { loadStudy } from "../study/file/load.ts";
import { type Benchmark, type Case, lowerIsBetter } from "./case.ts";
import { generateSynthetic } from "./synthetic/generate.ts";

const PROBES_AN_IMPRESSION = 9;
const LIMIT = { ms: 2000, weightedMs: 3000, mb: 4000 };
const overview: Question[] = [
  {},
  { browser: ["Chrome"] },
  { browser: ["Firefox"] },
  { os: ["Android"] },
  { browser: ["Safari"], os: ["iOS"] },
];

type Answer = Record<string, number[]>;

/** A store that remembers nothing from the calls before, as in a new process. */
const fresh = (store: Store) => new Store(store.layout);

async function ours(store: Store, question: Question): Promise<Answer> {
  const { rows } = await views.percentiles(fresh(store), question);
  return Object.fromEntries(
    rows
      .filter(({ n }) => n > 0)
      .map((row) => [
        [row.browser, row.os, row.suite, row.cold].join(),
        [row.n, ...levels.map((level) => row[`p${level}`] ?? Number.NaN)],
      ]),
  );
}

/** One query, with the same conditions and settings as ours. It gives no intervals or failure rates. */
async function peer(store: Store, question: Question): Promise<Answer> {
  const { where, params } = conditionsOf({ ...question, source: "synthetic" });
  const rows = await store.query<{ key: unknown[]; n: number; tenths: number[] }>(
    `SELECT [browser, os, suite, toString(cold)] AS key, n, tenths FROM (
       SELECT browser, os, suite, cold, count() AS n,
         quantilesExactInclusive(${levels.map((level) => level / 100)})(reinterpretAsInt32(assumeNotNull(tls))) AS tenths
       FROM impressions FINAL
       ARRAY JOIN probe.suite AS suite, probe.cold AS cold, probe.outcome AS outcome, probe.tls AS tls
       WHERE ${where} AND outcome = 'ok' AND isNotNull(tls) GROUP BY browser, os, suite, cold)`,
    params,
    { settings: readSettings },
  );
  return Object.fromEntries(
    rows.map(({ key, n, tenths }) => [
      key.join(),
      [n, ...tenths.map((value) => Math.round(value * 1000) / 10_000)],
    ]),
  );
}

async function timed<Result>(work: () => Promise<Result>): Promise<[ms: number, result: Result]> {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}

const middle = (times: number[]) => times.sort((x, y) => x - y)[times.length >> 1] as number;

/** The middle of three runs on each side, which must give the same numbers. */
async function race(store: Store, question: Question): Promise<{ ours: number; peer: number }> {
  const times = { ours: [] as number[], peer: [] as number[] };
  for (let round = 0; round < 3; round++) {
    const [ourMs, ourAnswer] = await timed(() => ours(store, question));
    const [peerMs, peerAnswer] = await timed(() => peer(store, question));
    assert(Object.keys(peerAnswer).length > 0, "The selection is empty.");
    assert.deepEqual(ourAnswer, peerAnswer);
    times.ours.push(ourMs);
    times.peer.push(peerMs);
  }
  return { ours: middle(times.ours), peer: middle(times.peer) };
}

/** The store's process is this one's child. */
function peakMegabytes(): number {
  const children = readFileSync(`/proc/self/task/${process.pid}/children`, "utf8").split(" ").filter(Boolean);
  const peaks = ["self", ...children].map(
    (pid) => /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1],
  );
  return peaks.reduce((sum, kilobytes) => sum + Number(kilobytes) / 1000, 0);
}

async function measure(store: Store, quick: boolean): Promise<Case[]> {
  const [impressions, days, week] = quick ? [555_556, 12, "2026-09-04"] : [5_555_556, 30, "2026-09-08"];
  const [{ rows = 0 } = {}] = await store.query<{ rows: number }>("SELECT count() AS rows FROM impressions");
  assert(
    rows === 0 || rows === impressions,
    "FIRSTFLIGHT_BENCH_DATA holds other data. Name an empty folder.",
  );
  if (rows === 0) await generateSynthetic(store, { study: loadStudy("default"), impressions, days });
  const size = `${Math.round((impressions * PROBES_AN_IMPRESSION) / 1e6)} million probes`;
  const cases: Case[] = [];
  const add = (name: string, times: { ours: number; peer: number }, note: string, unit = "ms") =>
    cases.push(lowerIsBetter({ case: name, ...times, unit, note }));

  /** What a question takes when no roll-up exists. */
  const unaided = async (ask: () => Promise<unknown>) => {
    await store.command("TRUNCATE TABLE rollups");
    return (await timed(ask))[0];
  };
  /** Races a question with its roll-ups, and times its first use against the same peer. */
  async function twice(name: string, question: Question, note: string) {
    const first = await unaided(() => ours(store, question));
    const times = await race(store, question);
    add(name, times, note);
    add(`${name}, first use`, { ours: first, peer: times.peer }, "reads the rows, and builds the roll-ups");
  }

  const first = await unaided(() => ours(store, {}));
  const races = [];
  for (const question of overview) races.push(await race(store, question));
  const total = { ours: 0, peer: 0 };
  for (const times of races)
    Object.assign(total, { ours: total.ours + times.ours, peer: total.peer + times.peer });
  add("overview", total, `${size}; the sum of the next five`);
  races.forEach((times, index) => {
    add(`overview: ${Object.values(overview[index] ?? {}).join(", ") || "everyone"}`, times, "");
  });
  const opening = races[0]?.peer ?? Number.NaN;
  add("first-use", { ours: first, peer: opening }, "reads the rows, and builds the roll-ups of all five");
  await store.command(
    "DELETE FROM rollups WHERE right(span, 10) = (SELECT max(right(span, 10)) FROM rollups)",
  );
  const [refreshMs] = await timed(() => ours(store, {}));
  add("refresh", { ours: refreshMs, peer: opening }, "rebuilds the latest day, as after new beacons");
  await twice("date-range", { from: "2026-09-02", to: week }, `${quick ? 3 : 7} of ${days} days`);
  await twice("country-filter", { country: ["US"] }, "a third of the viewers");

  const kinds = await store.query<{ values: string[] }>(
    "SELECT DISTINCT [device, lower(country)] AS values FROM impressions",
  );
  const weights: Question["weights"] = {
    name: "even",
    dimensions: ["device", "country"],
    rows: kinds.map(({ values }) => ({ values, weight: 1 / kinds.length })),
  };
  const slowest: [name: string, view: ViewName, question: Question][] = [
    ["compare, weighted by device and country", "compare", { weights }],
    [
      "contrast, mobile against desktop",
      "contrast",
      { between: { dimension: "device", values: ["mobile", "desktop"] } },
    ],
    [
      "percentiles, by browser, version, OS and country",
      "percentiles",
      { by: ["browser", "browser_version", "os", "country"] },
    ],
    ["percentiles, weighted by device and country", "percentiles", { weights }],
    ["quality, for one country", "quality", { country: ["US"] }],
    ["compare, by browser and OS", "compare", { by: ["browser", "os"] }],
  ];
  const plain = viewNames.map((name): (typeof slowest)[number] => [name, name, {}]);
  for (const [name, view, question] of [
    // This study has no curve, so `interfaces` times that view.
    ...plain.filter(([name]) => !["percentiles", "contrast", "curve"].includes(name)),
    ...slowest,
  ]) {
    const ask = () => views[view](fresh(store), question);
    const first = await unaided(ask);
    const [again] = await timed<unknown>(ask);
    const limit = question.weights ? LIMIT.weightedMs : LIMIT.ms;
    add(name, { ours: first, peer: limit }, `first use, against the limit; then ${Math.round(again)} ms`);
  }
  if (process.platform === "linux") {
    add(
      "memory",
      { ours: peakMegabytes(), peer: LIMIT.mb },
      "against the limit; both processes' peaks over the whole run",
      "MB",
    );
  }
  return cases;
}

export const run: Benchmark = async ({ quick }) => {
  const kept = process.env.FIRSTFLIGHT_BENCH_DATA;
  const folder = kept ?? mkdtempSync(join(tmpdir(), "firstflight-bench-"));
  // The environment may name a real server, which a benchmark must not fill.
  const store = await openStore(folder, {});
  try {
    return await measure(store, quick);
  } finally {
    await store.close();
    if (!kept) rmSync(folder, { recursive: true, force: true });
  }
};
