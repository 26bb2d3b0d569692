/** Checks the study's own name servers, and the HTTPS records that lead browsers to QUIC. */
import { randomBytes } from "node:crypto";
import { createSocket } from "node:dgram";
import { getServers } from "node:dns";
import { once } from "node:events";
import { isIPv6 } from "node:net";
import { httpsRecords } from "../../study/arm-domain.ts";
import type { Study } from "../../study/study.ts";
import { EMPTY, uint16, vector } from "../../tls/bytes.ts";
import { delegationFault, resolverAt, zoneFault } from "../delegation.ts";
import type { Zone } from "../dns.ts";
import { connectFault } from "./addresses.ts";
import { causeOf, type Finding, findingsOf } from "./finding.ts";

const [HTTPS_TYPE, INTERNET, WANTS_RECURSION] = [65, 1, 0x100];
const ANSWER_MS = 5000;

export async function checkZone(zone: Zone): Promise<Finding[]> {
  const { ok, warn, fail } = findingsOf("delegation");
  const fault = await delegationFault(zone);
  if (fault) {
    // Records at a provider serve as well, and the checks of each name judge those.
    const resolves = await resolverAt()
      .resolve(zone.name, isIPv6(zone.addresses[0] ?? "") ? "AAAA" : "A")
      .catch(() => []);
    return [
      (resolves.length > 0 ? warn : fail)(
        `Resolvers do not find ${zone.name} on its own name server.`,
        fault,
      ),
    ];
  }
  const servers = await Promise.all(zone.addresses.map((address) => checkServer(zone, address)));
  return [ok(`${zone.name} is delegated to ${zone.nameServer}.`), ...servers];
}

async function checkServer(zone: Zone, address: string): Promise<Finding> {
  const { ok, warn, fail } = findingsOf("name server");
  const [overUdp, overTcp, recurses] = await Promise.all([
    zoneFault(zone, resolverAt(address)),
    connectFault(address, 53),
    resolverAt(address)
      .resolveNs(".")
      .then(
        () => true,
        () => false,
      ),
  ]);
  if (/ENETUNREACH|EADDRNOTAVAIL/.test(overTcp ?? ""))
    return warn(
      `${address} cannot be reached (${overTcp}).`,
      "This machine has no route there. Run doctor from one that has.",
    );
  if (overUdp || overTcp) {
    return fail(
      `${address} does not answer for ${zone.name} over ${overUdp ? `UDP (${overUdp})` : `TCP (${overTcp})`}.`,
      "Run `firstflight apply` there, and open port 53 for UDP and TCP in the firewall.",
    );
  }
  if (recurses)
    return fail(`${address} is an open resolver.`, "Let only firstflight-dns have port 53 there.");
  return ok(`${address} answers for ${zone.name} over UDP and TCP, and is no open resolver.`);
}

export function checkHttpsRecords(study: Study): Promise<Finding[]> {
  const { ok, fail } = findingsOf("DNS");
  return Promise.all(
    httpsRecords(study).map(async ({ name, value }) => {
      const fault = await askForHttps(name.replace("*", randomBytes(8).toString("hex"))).then(
        (answer) =>
          answer.readUInt16BE(6) > 0 && answer.includes("\x00\x01\x00\x03\x02h3")
            ? undefined
            : "none is found",
        causeOf,
      );
      return fault
        ? fail(
            `${name} needs the HTTPS record "${value}" (${fault}), or browsers would never try QUIC.`,
            "Run `firstflight apply` or, at a DNS provider, add it from infra/dns.zone.",
          )
        : ok(`${name} has the HTTPS record that leads browsers to QUIC.`);
    }),
  );
}

/** Node's resolver does not know this type of record. */
async function askForHttps(name: string): Promise<Buffer> {
  const [server = ""] = getServers();
  const labels = name.split(".").map((label) => vector(1, Buffer.from(label)));
  const header = [randomBytes(2), ...[WANTS_RECURSION, 1, 0, 0, 0].map((word) => uint16(word))];
  const query = Buffer.concat([...header, ...labels, vector(1, EMPTY), uint16(HTTPS_TYPE), uint16(INTERNET)]);
  const socket = createSocket(isIPv6(server) ? "udp6" : "udp4");
  try {
    socket.send(query, 53, server);
    return (await once(socket, "message", { signal: AbortSignal.timeout(ANSWER_MS) }))[0];
  } finally {
    socket.close();
  }
}
