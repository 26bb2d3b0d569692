/** What the creative costs a viewer: Chromium against a whole deployment, in private network namespaces. */
import "../test/infra/isolate.ts";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { Closers } from "../common/closers.ts";
import type { Browser } from "../lab/browsers/steered.ts";
import { type Publisher, startPublisher, steeringScript } from "../lab/publisher.ts";
import { REPORT_INTERVAL_MS } from "../study/endpoint-report.ts";
import { loadStudy } from "../study/file/load.ts";
import { planProbes } from "../study/plan.ts";
import { addHost, startNetwork } from "../test/infra/network.ts";
import { expandMacros, INIT, openViewer, publishAd, Site } from "../test/infra/site.ts";
import { waitFor } from "../test/wait-for.ts";
import { type Benchmark, type Case, lowerIsBetter, median } from "./case.ts";

/** Fastly's insights.js, gzipped. It is not on npm, so this figure is from a build of its source. */
const INSIGHTS_BYTES = 4600;
const TRAFFIC_BUDGET_KB = 100;
const LONG_TASK_MS = 50;

interface Watched {
  beacons: number;
  longTasks: number;
  /** The longest wait between two ticks of a fast timer, which no task can have outlasted. */
  stallMs: number;
}

const watch = `<script>
  var watched = { beacons: 0, longTasks: 0, stallMs: 0 };
  new PerformanceObserver((list) => (watched.longTasks += list.getEntries().length)).observe({ type: "longtask" });
  let tick = performance.now();
  setInterval(() => (watched.stallMs = Math.max(watched.stallMs, -tick + (tick = performance.now()))), 4);
  const realFetch = fetch;
  fetch = (url, options) => realFetch(url, options).finally(() => (watched.beacons += url.endsWith("/beacon")));
</script>`;

export const run: Benchmark = async ({ quick }) => {
  const closers = new Closers();
  try {
    const network = closers.own(await startNetwork());
    const site = new Site(closers.own(await addHost(["192.0.2.10"])));
    await site.succeed(`${INIT} && firstflight creative --out ad`);
    site.liftAddressCaps();
    await Promise.all([network.serveZone(site.read("infra/dns.zone")), site.certify()]);
    const [, collector] = await Promise.all([site.start("front"), site.start("collector")]);
    const endpoints = await site.start("endpoints");
    const publisher = closers.own(await startPublisher());
    const roots = [site.frontRoot, ...site.authority.roots];
    const open = async (cookies: boolean) => closers.own(await openViewer(publisher, roots, cookies));
    const [allowing, blocking] = [await open(true), await open(false)];
    const view = (browser: Browser) => impressions(site, network, publisher, browser, quick ? 3 : 11);
    const ask = async (sql: string) =>
      JSON.parse(await site.succeed(`firstflight sql "${sql}" --format json`))[0];
    const original = site.read("study.yaml");
    async function changeStudy(text: string) {
      for (const service of [collector, endpoints]) service.log = "";
      writeFileSync(join(site.data, "study.yaml"), text);
      await waitFor("the edit to load", () =>
        [collector, endpoints].every(({ log }) => log.includes("Loaded")),
      );
      await setTimeout(2 * REPORT_INTERVAL_MS);
    }

    const [allowed, blocked] = [await view(allowing), await view(blocking)];
    const chains = await ask("SELECT min(chain_bytes) AS small, max(chain_bytes) AS large FROM probes");
    await changeStudy(`${original}\nmethod: fetch\n`);
    const fetched = await view(blocking);
    const { failed } = await ask(
      "SELECT countIf(outcome IN ('refused', 'timed_out', 'blocked')) AS failed FROM probes",
    );
    if (Number(failed) > 0) throw new Error("Some probes failed, so their traffic was not counted.");

    const traffic = (name: string, viewed: { bytes: number }[]) =>
      lowerIsBetter({
        case: `traffic, ${name}`,
        ours: median(viewed.map(({ bytes }) => bytes)) / 1000,
        peer: TRAFFIC_BUDGET_KB,
        unit: "kB",
        note: `IP packets against the budget; chains of ${chains.small} and ${chains.large} bytes`,
      });
    const watched = [...allowed, ...blocked];
    return [
      ...scriptSizes(readFileSync(join(site.home, "ad/probe.js"))),
      traffic("third-party cookies allowed", allowed),
      traffic("third-party cookies blocked", blocked),
      traffic("the same with method: fetch", fetched),
      lowerIsBetter({
        case: "longest stall of the slot's thread",
        ours: Math.max(...watched.map(({ stallMs }) => stallMs)),
        peer: LONG_TASK_MS,
        unit: "ms",
        note: `${watched.reduce((sum, { longTasks }) => sum + longTasks, 0)} long tasks in ${watched.length} impressions`,
      }),
    ];
  } finally {
    await closers.close();
  }
};

function scriptSizes(script: Buffer): Case[] {
  const webVitals = readFileSync(new URL("web-vitals.iife.js", import.meta.resolve("web-vitals")));
  const ours = gzipSync(script).length;
  return [
    lowerIsBetter({
      case: "probe.js gzipped / insights.js",
      ours,
      peer: INSIGHTS_BYTES,
      unit: "bytes",
      note: "the peer's figure is recorded",
    }),
    lowerIsBetter({
      case: "probe.js gzipped / web-vitals",
      ours,
      peer: gzipSync(webVitals).length,
      unit: "bytes",
    }),
  ];
}

async function impressions(
  site: Site,
  network: Awaited<ReturnType<typeof startNetwork>>,
  publisher: Publisher,
  browser: Browser,
  count: number,
) {
  const study = loadStudy(join(site.data, "study.yaml"));
  const probes = planProbes(study, study.arms).length;
  const tag = expandMacros(readFileSync(join(site.home, "ad/ad-manager/300x250-javascript.html"), "utf8"));
  const results = [];
  while (results.length < count) {
    const { page, ad } = publishAd(publisher, watch + tag + steeringScript);
    const before = network.viewerBytes();
    await browser.visit(page);
    await ad.run(`new Promise((done) => setInterval(() => watched.beacons >= ${probes} && done(), 50))`);
    // The last connections close after the last beacon.
    await setTimeout(300);
    const bytes = network.viewerBytes() - before;
    results.push({ ...((await ad.run("watched")) as Watched), bytes });
  }
  return results;
}
