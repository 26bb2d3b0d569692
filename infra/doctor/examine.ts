/** Checks a running deployment from outside, by the names and ports that viewers use. */
import { atSite, siteNames } from "../../study/sites.ts";
import type { Study } from "../../study/study.ts";
import { frontOf, type Hosts, hasTwoHosts, sitesOf } from "../deployment.ts";
import { allZones } from "../dns.ts";
import { checkAddresses, checkPrivatePorts } from "./addresses.ts";
import { type BeaconPath, checkBeacon } from "./beacon.ts";
import { checkClock } from "./clock.ts";
import { checkEndpoints } from "./endpoints.ts";
import { brokeOff, type Finding, ofSite } from "./finding.ts";
import { checkFront } from "./front.ts";
import { checkZone } from "./name-servers.ts";
import { checkSettings } from "./settings.ts";

export interface Examination extends BeaconPath {
  study: Study;
  hosts?: Hosts;
  /** Private roots, as PEM. */
  roots: string[];
  /** The probe.js that the study makes. */
  script: string;
}

export async function examine(examination: Examination): Promise<Finding[]> {
  const { study, hosts, roots, script } = examination;
  const { host, port, secure } = frontOf(study);
  const [front, ...zones] = await Promise.all([
    checkAddresses({
      record: host,
      name: host,
      port,
      expected: hosts?.front,
      start: secure
        ? "Start Caddy (firstflight-front) and, on one host, the endpoints that pass connections to it"
        : "Start `firstflight serve`",
    }),
    ...(hosts ? allZones({ study, hosts }) : []).map(checkZone),
  ]);
  const fronts = await Promise.all(
    front.reachable.map(async (address) => ({
      address,
      ...(await checkFront(study, address, roots, script)),
    })),
  );
  const { client, address = "" } = fronts.find((each) => each.client) ?? {};
  const frontLeaf = fronts.find(({ leaf }) => leaf)?.leaf;
  const sites = hosts
    ? sitesOf({ study, hosts }).map((site) => ({ ...site, hasFiles: site.isOwn && !hasTwoHosts(hosts) }))
    : siteNames(study).map((name) => ({ name, study: atSite(study, name), hasFiles: false }));
  const later = await Promise.all([
    ...sites.map(async (site) => ofSite(site.name, await checkEndpoints(site, roots, frontLeaf))),
    ...front.reachable.map((address) => checkPrivatePorts(address, hosts?.ports)),
    client ? checkClock(client).catch(brokeOff("clock")) : [],
    client ? checkBeacon(study, client, address, examination).catch(brokeOff("beacon")) : [],
  ]);
  const all = [
    checkSettings(study),
    ...zones,
    front.findings,
    ...fronts.map((each) => each.findings),
    ...later,
  ];
  // Several addresses, or several arms on one chain, give the same finding.
  return [...new Map(all.flat().map((finding) => [finding.check + finding.detail, finding])).values()];
}
