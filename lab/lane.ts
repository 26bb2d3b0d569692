/** A lane takes one impression at a time. It has its own link, and its own collector, whose rows say what that link was. */
import { EventEmitter, on } from "node:events";
import { cpSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { Closers } from "../common/closers.ts";
import { startCollector } from "../server/collector/collector.ts";
import { publicRoutes } from "../server/collector/public-files.ts";
import { armPort } from "../study/probe-address.ts";
import type { Impression } from "../study/rows.ts";
import { COLLECTOR_PORT, DNS_PORT, LAB_DOMAIN } from "./addresses.ts";
import type { LaunchOptions } from "./browsers/launch.ts";
import type { BrowserName } from "./browsers/names.ts";
import { type Browser, openBrowser } from "./browsers/steered.ts";
import { type Conditions, conditionsOf, recordOf } from "./conditions.ts";
import type { LabOptions, Servers } from "./experiment.ts";
import type { Link, LinkRoute } from "./link.ts";
import { steeringScript } from "./publisher.ts";
import { adPage, articlePage, bannerTag, consentTool, type SlotKind, slot } from "./publisher-page.ts";

export interface PageOptions {
  slot?: SlotKind;
  /** The ad's markup, in place of the usual banner tag. */
  ad?: string;
  /** Markup before the slot. */
  before?: string;
  /** Response headers of the publisher's page. */
  headers?: Record<string, string>;
}

export type Lane = Awaited<ReturnType<typeof startLane>>;

export async function startLane(options: LabOptions, servers: Servers, link: Link, closers: Closers) {
  const { study, publisher, endpoints, authority, dns } = servers;
  const rows = new EventEmitter<{ row: [Impression] }>();
  const dataFolder = mkdtempSync(join(servers.folder, "lane-"));
  cpSync(join(servers.folder, "secrets"), join(dataFolder, "secrets"), { recursive: true });
  const collector = await startCollector({
    study,
    store: options.store,
    dataFolder,
    source: "lab",
    path: { relayed: link.kind === "relay" },
    ownBrowsers: true,
    // A lab run shares the store, but has no say over what a campaign keeps.
    keepsAll: true,
    host: "127.0.0.1",
    port: 0,
    routes: [publicRoutes(() => study)],
    onImpression: (row) => rows.emit("row", row),
  });
  servers.collectors.push(collector);
  endpoints.report();
  for (const route of routesTo(servers, collector.port, options.addedMs)) await link.open(route);

  /** Call it between impressions. */
  async function setConditions(conditions: Conditions, seed = ""): Promise<void> {
    await link.set(conditions, seed);
    collector.setConditions(recordOf(link.kind, conditions));
  }
  await setConditions(conditionsOf(options));

  function publish({ slot: kind = "cross-origin", ad, before = "", headers }: PageOptions = {}) {
    const html = adPage(ad ?? consentTool + bannerTag(study.collector.url));
    const { url } = publisher.publish("ad", html);
    return publisher.publish(
      "publisher",
      articlePage(before + slot(kind, { url, html }) + steeringScript),
      headers,
    );
  }

  /** The next row from the collector that `matches`. */
  async function nextRow(matches: (row: Impression) => boolean): Promise<Impression> {
    for await (const [row] of on(rows, "row")) if (matches(row)) return row;
    throw new Error("The collector has stopped.");
  }

  return {
    link,
    collector,
    setConditions,
    publish,
    nextRow,

    async openBrowser(name: BrowserName, launch?: Partial<LaunchOptions>): Promise<Browser> {
      const usual = { roots: authority.roots, enter: link.enter, dnsDomain: dns && LAB_DOMAIN };
      return closers.own(await openBrowser(name, publisher, { ...usual, ...launch }, options.signal));
    },

    /** Shows a browser a fresh ad, and gives the impression once every probe has ended. */
    async impress(browser: Browser, page?: PageOptions): Promise<Impression> {
      // An earlier impression's row comes again if a late report from the endpoints changes it.
      const planned = new Set<bigint>();
      const finished = nextRow(({ id, progress, probes }) => {
        if (progress === 0) planned.add(id);
        return planned.has(id) && progress > probes.length;
      });
      await browser.visit(publish(page));
      const allowedMs = 30_000 + study.arms.length * 3 * study.timeout_ms;
      const end = Promise.race([finished, endpoints.crashed, link.crashed, dns?.crashed ?? finished]);
      return browser.during(end, allowedMs, "finish an impression");
    },
  };
}

function routesTo(servers: Servers, collectorPort: number, addedMs: LabOptions["addedMs"]): LinkRoute[] {
  const { study, endpoints, publisher, ocsp, dns } = servers;
  const target = endpoints.ports[0] as number;
  const holds = new Map(study.arms.map((arm) => [armPort(study, arm), addedMs?.[arm.id]]));
  const routes: LinkRoute[] = [
    ...[publisher, ocsp].map(({ port }) => ({ port, target: port, isNear: true })),
    { port: Number(new URL(study.collector.url).port || COLLECTOR_PORT), target: collectorPort },
    ...[...holds].map(([port, holdMs]) => ({ port, target, holdMs })),
  ];
  if (!dns) return routes;
  const datagrams = [
    { port: DNS_PORT, target: dns.port },
    ...[...holds.keys()].map((port) => ({ port, target })),
  ];
  return [...routes, ...datagrams.map((route) => ({ ...route, protocol: "udp" as const }))];
}
