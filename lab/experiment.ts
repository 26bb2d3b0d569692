/** The whole experiment on one machine: the servers that all browsers share, and a first lane to reach them by. */
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { probePage } from "../client/scripts.ts";
import { type Closers, closedOnFailure } from "../common/closers.ts";
import { freePortRange } from "../common/listen.ts";
import type { Collector } from "../server/collector/collector.ts";
import { reportSecret } from "../server/secrets.ts";
import type { Store } from "../store/store.ts";
import { loadStudy } from "../study/file/load.ts";
import { withQuicTimeout } from "../study/probe-needs.ts";
import type { Study } from "../study/study.ts";
import { voucherKey } from "../study/voucher.ts";
import { startEndpoints } from "../tls-endpoints/endpoints.ts";
import { LabAuthority } from "../tls-endpoints/pki/lab-authority.ts";
import { startOcspResponder } from "../tls-endpoints/pki/ocsp-responder.ts";
import { LAB_DOMAIN } from "./addresses.ts";
import { type Conditions, describeLink, type LinkKind, nameOf, refusal } from "./conditions.ts";
import { type Lane, startLane } from "./lane.ts";
import { type Link, startRelayLink } from "./link.ts";
import { startNameServer } from "./name-server.ts";
import { startPacketLink } from "./packet-link.ts";
import { startPublisher } from "./publisher.ts";
import { quicTimeoutFor } from "./quic-timeout.ts";

export interface LabOptions extends Conditions {
  study: Study;
  store: Store;
  /** All the conditions that lanes will be set to, if they are to change. */
  sweep?: Conditions[];
  /** PEM files of real chains. The lab's chain for each one's type of key takes its shape. */
  chainsLike?: string[];
  /** By default a packet link, or a relay where one cannot be made. */
  link?: LinkKind;
  ocspDelayMs?: number;
  /** Delay added to the handshakes of some TCP arms, by id. Needs a port for each arm. */
  addedMs?: Record<string, number>;
  signal?: AbortSignal;
}

export type Lab = Awaited<ReturnType<typeof assemble>>;
export type Servers = Awaited<ReturnType<typeof startServers>>;

export const startLab = (options: LabOptions): Promise<Lab> =>
  closedOnFailure((closers) => assemble(options, closers));

async function assemble(options: LabOptions, closers: Closers) {
  const { link, whyRelay } = await startLink(options.link);
  closers.own(link);
  const hasQuic = options.study.arms.some(({ transport }) => transport === "quic");
  const refused = (options.sweep ?? [options]).map((each) => refusal(link.kind, each, hasQuic)).find(Boolean);
  if (refused) throw new Error(whyRelay ? `${refused} There is ${whyRelay}.` : refused);
  const large = options.study.arms.find((arm) => arm.paddingBytes > 0 || arm.key.startsWith("ml-dsa"));
  if (whyRelay && large)
    throw new Error(
      `There is ${whyRelay}. A relay would hide what the large chain of ${large.id} costs. To use one anyway, give --link relay.`,
    );

  const servers = await startServers(options, link.kind, closers);
  const lanes: Lane[] = [];
  return {
    ...servers,
    ...(await startLane(options, servers, link, closers)),
    whyRelay,
    /** More packet links and collectors, so that more browsers can be measured at the same time. */
    async otherLanes(count: number): Promise<Lane[]> {
      while (lanes.length < count)
        lanes.push(await startLane(options, servers, closers.own(await startPacketLink()), closers));
      return lanes.slice(0, count);
    },
    close: () => closers.close(),
  };
}

async function startServers(options: LabOptions, kind: LinkKind, closers: Closers) {
  const study = await inLab(options, kind);
  // The lab has a folder of its own, so that a demo can run beside `serve`.
  const folder = mkdtempSync(join(tmpdir(), "firstflight-lab-"));
  closers.defer(() => rm(folder, { recursive: true, force: true }));
  const publisher = closers.own(await startPublisher());
  const authority = new LabAuthority();
  for (const file of options.chainsLike ?? []) {
    const key = authority.copyShape(file);
    if (!study.arms.some((arm) => arm.key === key))
      throw new Error(
        `The chain in ${file} is for a key of type ${key}, which no arm has. Add an arm with "key: ${key}".`,
      );
  }
  const ocsp = closers.own(await startOcspResponder(authority, options.ocspDelayMs));
  const dns = kind === "packet" ? closers.own(await startNameServer(join(folder, "dns"), study)) : undefined;

  const collectors: Collector[] = [];
  // The collectors outlive the endpoints, whose last report of failed attempts comes as they close.
  closers.defer(() => Promise.all(collectors.map((collector) => collector.close())));
  const endpoints = await startEndpoints({
    study,
    authority,
    voucherKey: voucherKey(reportSecret(folder)),
    content: { probePage: probePage() },
    // Browsers meet the link's address and TCP, not those that the endpoints see.
    onReport({ address: _address, tcp: _tcp, ...report }) {
      for (const collector of collectors) collector.acceptReport(report);
    },
  });
  closers.own(endpoints);
  return { study, folder, publisher, authority, ocsp, dns, endpoints, collectors };
}

/** The same arms and method, at the lab's addresses and with its certificates. */
async function inLab(options: LabOptions, kind: LinkKind): Promise<Study> {
  const { study, sweep: conditions = [options], ocspDelayMs } = options;
  const { port, url, domain } =
    kind === "relay"
      ? await loopbackAddresses(study)
      : {
          url: `http://collector.${LAB_DOMAIN}`,
          domain: `probe.${LAB_DOMAIN}`,
          // Browsers refuse some of the ports just above 443.
          port: study.endpoints.port_per_arm ? 8443 : 443,
        };
  const name = [
    study.name,
    nameOf(conditions),
    ocspDelayMs && `ocsp${ocspDelayMs}`,
    kind === "relay" && kind,
  ];
  return {
    ...study,
    name: name.filter(Boolean).join("-"),
    arms: withQuicTimeout(study.arms, study.quic_timeout_ms ?? quicTimeoutFor(study, conditions)),
    link: describeLink(kind, conditions),
    paused: false,
    sample: 1,
    retention_days: undefined,
    certificates: {},
    collector: { ...loadStudy("default").collector, url },
    endpoints: { port_per_arm: study.endpoints.port_per_arm, domain, port },
  };
}

async function loopbackAddresses({ arms }: Study) {
  const first = await freePortRange(arms.length + 1);
  return { url: `http://127.0.0.1:${first}`, domain: "probe.localhost", port: first + 1 };
}

async function startLink(kind: LinkKind | undefined): Promise<{ link: Link; whyRelay?: string }> {
  if (kind === "relay") return { link: startRelayLink() };
  try {
    return { link: await startPacketLink() };
  } catch (error) {
    if (kind === "packet") throw error;
    return { link: startRelayLink(), whyRelay: (error as Error).message };
  }
}
