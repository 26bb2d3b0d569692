/** The study's DNS: the records that a user adds, and the zones that its own hosts serve. */
import { isIPv6 } from "node:net";
import { DAY_S } from "../common/durations.ts";
import { httpsRecords, wildcardNames } from "../study/arm-domain.ts";
import type { Study } from "../study/study.ts";
import { frontOf, isWithin, type Layout, ownSite, type Site, sitesOf } from "./deployment.ts";

const record = (name: string, type: string, value: string, ttl = 300) =>
  `${name}. ${ttl} IN ${type} ${value}`;
const addressRecords = (name: string, addresses: string[]) =>
  addresses.map((address) => record(name, isIPv6(address) ? "AAAA" : "A", address));

/**
 * Chromium waits at most 50 ms longer for an HTTPS record than for an address, and a resolver that minimises its
 * queries asks for a new name's HTTPS record a round trip after its address. So QUIC's names are aliases of
 * one name, whose records resolvers keep.
 */
export const sharedQuicName = ({ endpoints }: Study) => `quic.${endpoints.domain}`;

function quicRecords({ study, addresses }: Site): string[] {
  const shared = sharedQuicName(study);
  return httpsRecords(study).flatMap(({ name, value }) => [
    record(name, "CNAME", `${shared}.`),
    ...addressRecords(shared, addresses),
    record(shared, "HTTPS", value, DAY_S),
  ]);
}

/**
 * TCP's names are aliases too. Otherwise Chromium waits for an HTTPS record that they lack, and a round trip for an
 * IPv6 address. Where it can, the alias names the front, which the viewer's resolver has just looked up.
 */
function tcpRecords({ study, hosts }: Layout, { study: own, addresses }: Site): string[] {
  const { domain } = own.endpoints;
  const isAtFront = String(addresses) === String(hosts.front);
  const shared = isAtFront ? frontOf(study).host : `tcp.${domain}`;
  return [
    record(`*.${domain}`, "CNAME", `${shared}.`),
    ...addressRecords(shared, isAtFront ? [] : addresses),
  ];
}

const placedSites = (layout: Layout) => sitesOf(layout).filter(({ addresses }) => addresses.length > 0);

/** The records for a DNS provider, where the study has no name server of its own. */
export const providerRecords = (layout: Layout): string[] => [
  ...addressRecords(frontOf(layout.study).host, layout.hosts.front),
  ...placedSites(layout).flatMap((site) => [
    ...addressRecords(`*.${site.study.endpoints.domain}`, site.addresses),
    ...quicRecords(site),
  ]),
];

export interface Zone {
  name: string;
  nameServer: string;
  /** Those of the host that serves it. */
  addresses: string[];
  records: string[];
  /** Whether this data folder's host serves it. */
  isOwn: boolean;
}

/**
 * Each site serves the zone of its own probe domain. So it can prove that domain to a CA with no key
 * from another host, and a viewer's look-ups go no further than its probes.
 */
export function allZones(layout: Layout): Zone[] {
  const { study, hosts } = layout;
  if (hosts.dns !== "own") return [];
  const { host } = frontOf(study);
  const front: Zone = {
    name: host,
    nameServer: hosts.name_server ?? `ns.${host}`,
    addresses: hosts.front,
    records: addressRecords(host, hosts.front),
    isOwn: !hosts.joined,
  };
  const zones = [front];
  for (const site of placedSites(layout)) {
    const { domain: name } = site.study.endpoints;
    const isApart = Object.hasOwn(hosts.sites, site.name);
    const nameServer = isApart ? `ns.${name}` : front.nameServer;
    const zone = {
      name,
      nameServer,
      addresses: site.addresses,
      records: [...tcpRecords(layout, site), ...quicRecords(site)],
      isOwn: site.isOwn,
    };
    if (isWithin(name, host)) front.records.push(...(isApart ? delegation(zone) : zone.records));
    if (isApart || !isWithin(name, host)) zones.push(zone);
  }
  return zones;
}

export const zonesOf = (layout: Layout) => allZones(layout).filter(({ isOwn }) => isOwn);

/** What the zone above must hold. A name server within its own zone needs its addresses there too. */
export const delegation = ({ name, nameServer, addresses }: Zone): string[] => [
  record(name, "NS", `${nameServer}.`),
  ...(isWithin(nameServer, name) ? addressRecords(nameServer, addresses) : []),
];

/** The records that only the user can add. */
export function recordsToAdd(layout: Layout): string[] {
  if (layout.hosts.dns !== "own") return providerRecords(layout);
  const { host } = frontOf(layout.study);
  return allZones(layout)
    .filter(({ name }) => name === host || !isWithin(name, host))
    .flatMap(delegation);
}

/** Tells our zones from a provider's of the same name. */
export const mailboxOf = ({ name }: Zone) => `firstflight.${name}`;

export const zoneFile = (zone: Zone): string =>
  [
    "; Written by `firstflight init`.",
    record(zone.name, "SOA", `${zone.nameServer}. ${mailboxOf(zone)}. 1 3600 600 86400 60`),
    ...delegation(zone),
    ...zone.records,
    "",
  ].join("\n");

/** The names at which a CA looks for this host's proofs. */
export function challengeNames(layout: Layout): string[] {
  const site = ownSite(layout);
  return site ? wildcardNames(site.study).map((name) => name.replace("*", "_acme-challenge")) : [];
}
