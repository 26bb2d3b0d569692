/** Where a study runs. The study says which names it uses; the rest is kept in infra/hosts.json. */

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { isLocalName } from "../common/addresses.ts";
import { atSite, siteNames } from "../study/sites.ts";
import type { Study } from "../study/study.ts";
import type { KeyType } from "../tls/algorithms.ts";

/** All on loopback. `passed` is where the SNI router hands the front's connections to Caddy. */
export const usualPorts = { collector: 8080, admin: 8081, passed: 8444 };
export const CLICKHOUSE_PORT = 8123;

export const HOSTS_FILE = "infra/hosts.json";

const addresses = z.array(z.union([z.ipv4(), z.ipv6()]));
export const hostsSchema = z.object({
  /** The addresses of the host that runs Caddy and the collector. */
  front: addresses.min(1),
  /** Those of the endpoints' host. None where one host runs everything. */
  endpoints: addresses,
  /** Caddy signs the front's certificate itself, and asks no ACME server. */
  private_ca: z.boolean(),
  /** Who answers for the study's names. Release 0.1 had only the provider. */
  dns: z.enum(["own", "provider"]).default("provider"),
  /** A name that the front's host already has, for its NS record. */
  name_server: z.hostname().optional(),
  /** The ACME directory, if it is not Let's Encrypt's. */
  acme_server: z
    .url({ protocol: /^https$/ })
    .regex(/^[\w:/.~%=?-]+$/)
    .optional(),
  ports: z.object({ collector: z.int(), admin: z.int(), passed: z.int() }).default(usualPorts),
  /** The sites on other hosts, each with its public key, and the report secret sealed to that key. */
  sites: z
    .record(z.string(), z.object({ addresses, key: z.string().regex(/^[0-9a-f]{64}$/), sealed: z.string() }))
    .default({}),
  /** On such a host: its site. */
  joined: z.string().optional(),
});
export type Hosts = z.output<typeof hostsSchema>;

export interface Deployment {
  study: Study;
  studyText: string;
  hosts: Hosts;
  dataFolder: string;
  /** The user that the services run as. */
  account: { name: string; uid: number; gid: number };
  /** Full paths, since a unit has no PATH to speak of. */
  programs: { node: string; firstflight: string; caddy: string; knot: string };
}

export function readHosts(dataFolder: string): Hosts | undefined {
  const path = join(dataFolder, HOSTS_FILE);
  if (!existsSync(path)) return undefined;
  try {
    return hostsSchema.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch {
    throw new Error(`${path} is damaged. Delete it, and run \`firstflight init\` to write it again.`);
  }
}

export const hasTwoHosts = (hosts: Hosts) => hosts.endpoints.length > 0;
export const isWithin = (name: string, domain: string) => name === domain || name.endsWith(`.${domain}`);

export type Layout = Pick<Deployment, "study" | "hosts">;

export interface Site {
  /** Empty in a study that lists no sites. */
  name: string;
  /** With this site's domain and port. */
  study: Study;
  /** None until it has joined. */
  addresses: string[];
  /** Whether this data folder runs its endpoints. */
  isOwn: boolean;
}

/** The site that has the study's own probe domain is on the hosts that `init` was given. */
export function sitesOf({ study, hosts }: Layout): Site[] {
  return siteNames(study).map((name) => {
    const there = atSite(study, name);
    const added = Object.hasOwn(hosts.sites, name) ? hosts.sites[name] : undefined;
    const isFirst = !added && there.endpoints.domain === study.endpoints.domain;
    const first = hasTwoHosts(hosts) ? hosts.endpoints : hosts.front;
    const addresses = added?.addresses ?? (isFirst ? first : []);
    return { name, study: there, addresses, isOwn: hosts.joined ? name === hosts.joined : isFirst };
  });
}

export const ownSite = (layout: Layout) => sitesOf(layout).find(({ isOwn }) => isOwn);

export function frontOf({ collector }: Study) {
  const url = new URL(collector.url);
  const secure = url.protocol === "https:";
  return { host: url.hostname, port: Number(url.port || (secure ? 443 : 80)), origin: url.origin, secure };
}

/** The front and the endpoints want one port of one host, so the SNI router takes it. */
export const sharesPort = ({ study, hosts }: Layout) =>
  !hasTwoHosts(hosts) &&
  !hosts.joined &&
  frontOf(study).port === ownSite({ study, hosts })?.study.endpoints.port;

/** The key types that public CAs sign, with certbot's flags for each. */
export const publicKeyTypes: Partial<Record<KeyType, string>> = {
  "rsa-2048": "--key-type rsa --rsa-key-size 2048",
  "rsa-3072": "--key-type rsa --rsa-key-size 3072",
  "rsa-4096": "--key-type rsa --rsa-key-size 4096",
  "ecdsa-p256": "--key-type ecdsa --elliptic-curve secp256r1",
  "ecdsa-p384": "--key-type ecdsa --elliptic-curve secp384r1",
};

/** Why a wildcard certificate for `probeDomain` would not be for probes alone. */
export function probeDomainFault(frontHost: string, probeDomain: string): string | undefined {
  if (!isWithin(frontHost, probeDomain)) return undefined;
  return `${frontHost} lies within the probe domain ${probeDomain}, whose keys serve weak suites.`;
}

/** The arguments of the two Firstflight services, the same under systemd and Compose. */
export function serviceArguments(deployment: Deployment) {
  const { study, hosts } = deployment;
  const { ports } = hosts;
  const site = ownSite(deployment)?.name;
  const reports =
    hasTwoHosts(hosts) || hosts.joined ? frontOf(study).origin : `http://127.0.0.1:${ports.collector}`;
  const passing = sharesPort(deployment) ? ["--pass-to", `127.0.0.1:${ports.passed}`] : [];
  return {
    collector: ["serve", "--port", String(ports.collector), "--admin-port", String(ports.admin)],
    endpoints: ["endpoints", "--collector", reports, ...passing, ...(site ? ["--site", site] : [])],
  };
}

/** The same as whole commands, for this machine, and the front's. */
export function serviceCommands(deployment: Deployment) {
  const { programs, dataFolder } = deployment;
  const firstflight = [programs.node, programs.firstflight, "--data", dataFolder];
  const { collector, endpoints } = serviceArguments(deployment);
  const front = [
    programs.caddy,
    "run",
    "--adapter",
    "caddyfile",
    "--config",
    join(dataFolder, "infra/Caddyfile"),
  ];
  return { collector: [...firstflight, ...collector], endpoints: [...firstflight, ...endpoints], front };
}

export const isRehearsal = (study: Study) => isLocalName(frontOf(study).host);
