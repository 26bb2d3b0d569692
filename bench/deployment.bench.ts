// A whole deployment of the default study, as `apply` starts it: its rate, its memory, and an impression's time.
import "../test/infra/isolate.ts";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Closers } from "../common/closers.ts";
import { startPublisher, steeringScript } from "../lab/publisher.ts";
import { loadStudy } from "../study/file/load.ts";
import { planProbes } from "../study/plan.ts";
import { ACME_SERVER, startAuthorities } from "../test/infra/authorities.ts";
import { addHost, startNetwork } from "../test/infra/network.ts";
import { expandMacros, INIT, openViewer, publishAd, Site } from "../test/infra/site.ts";
import { type Benchmark, type Case, higherIsBetter, lowerIsBetter, median } from "./case.ts";

const RTT_MS = 100;
const [MOST_ROUND_TRIPS, MOST_MEGABYTES] = [44, 1500];
const DASHBOARD_PATHS = [
  "/",
  "/api/choices",
  "/api/views/percentiles.svg",
  "/api/views/compare.png?a=tls13-x25519&b=tls13-mlkem",
];

export const run: Benchmark = async ({ quick }) => {
  const closers = new Closers();
  try {
    const network = closers.own(await startNetwork());
    const site = new Site(closers.own(await addHost(["192.0.2.10"], RTT_MS)));
    const printed = await site.succeed(`${INIT.replace("--private-ca", "")} --acme-server ${ACME_SERVER}`);
    const authorities = await startAuthorities(network.resolver, printed.match(/\S+ 300 IN .*/g) ?? []);
    authorities.trustOn(site);
    site.liftAddressCaps();
    await site.succeed("firstflight apply --yes && firstflight creative --out ad");
    const time = await impressionTime(site, authorities.root, quick ? 1 : 5);
    return [...(await underLoad(site, quick ? 2 : 12)), time];
  } finally {
    await closers.close();
  }
};

async function underLoad(site: Site, seconds: number): Promise<Case[]> {
  const script = join(import.meta.dirname, "deployment/load.ts");
  const { code, stdout, stderr } = await site.host.run([
    process.execPath,
    script,
    site.data,
    String(seconds),
    ...DASHBOARD_PATHS,
  ]);
  if (code !== 0) throw new Error(stderr);
  const { whole, alone, peakMegabytes } = JSON.parse(stdout);
  const sql = "SELECT countIf(outcome = 'ok') AS ok, count() AS probes FROM probes";
  const [{ ok, probes }] = JSON.parse(await site.succeed(`firstflight sql "${sql}" --format json`));
  return [
    higherIsBetter({
      case: "handshakes-only",
      ours: whole.count / whole.seconds,
      peer: alone.count / alone.seconds,
      unit: "impressions/s",
      note: `the generator shares the cores; ${ok} of ${probes} stored probes are ok`,
    }),
    lowerIsBetter({
      case: "the services' CPU / handshakes-only",
      ours: (1000 * whole.cpuSeconds) / whole.count,
      peer: (1000 * alone.cpuSeconds) / alone.count,
      unit: "ms an impression",
    }),
    lowerIsBetter({
      case: "memory under load / limit",
      ours: peakMegabytes,
      peer: MOST_MEGABYTES,
      unit: "MB",
    }),
  ];
}

const stopwatch = (probes: number) => `<script>
  const realFetch = fetch;
  let start, beacons = 0;
  const elapsed = new Promise((done) => (fetch = (url, options) => {
    if (url.endsWith("/plan")) start = performance.now();
    return realFetch(url, options).finally(() => (beacons += url.endsWith("/beacon")) === ${probes} && done(performance.now() - start));
  }));
</script>`;

/** From the request for a plan to the answer to the last beacon. */
async function impressionTime(site: Site, root: string, count: number): Promise<Case> {
  const study = loadStudy(join(site.data, "study.yaml"));
  const tag = expandMacros(readFileSync(join(site.home, "ad/ad-manager/300x250-javascript.html"), "utf8"));
  const closers = new Closers();
  const times: number[] = [];
  try {
    const publisher = closers.own(await startPublisher());
    const browser = closers.own(await openViewer(publisher, [root], true));
    while (times.length < count) {
      const { page, ad } = publishAd(
        publisher,
        stopwatch(planProbes(study, study.arms).length) + tag + steeringScript,
      );
      await browser.visit(page);
      times.push((await browser.during(ad.run("elapsed"), 60_000, "finish an impression")) as number);
    }
  } finally {
    await closers.close();
  }
  return lowerIsBetter({
    case: "time of an impression / target",
    ours: median(times) / RTT_MS,
    peer: MOST_ROUND_TRIPS,
    unit: "round trips",
    note: `Chromium at ${RTT_MS} ms, computing included; the median of ${count}`,
  });
}
