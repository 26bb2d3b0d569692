import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect } from "node:net";
import ipaddr from "ipaddr.js";
import { isLocalName, isLoopback } from "../../common/addresses.ts";
import { CLICKHOUSE_PORT, usualPorts } from "../deployment.ts";
import { causeOf, type Finding, findingsOf } from "./finding.ts";

const CONNECT_MS = 5000;
const FILTERED_MS = 1500;
const canonical = (addresses: string[]) =>
  [...new Set(addresses.map((each) => ipaddr.process(each).toString()))].sort();

/** Why a TCP connection fails, if it does. */
export async function connectFault(
  host: string,
  port: number,
  limitMs = CONNECT_MS,
): Promise<string | undefined> {
  const socket = connect(port, host);
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(limitMs) });
  } catch (error) {
    return (error as Error).name === "AbortError" ? "no answer" : causeOf(error);
  } finally {
    socket.destroy();
  }
}

interface Lookup {
  /** The name as its DNS record spells it. */
  record: string;
  /** A name that viewers would look up. */
  name: string;
  port: number;
  /** From `init`, if it was run. */
  expected?: string[];
  /** How to start what should be listening. */
  start: string;
}

/** Looks a name up as a viewer would, and gives the addresses that answer. */
export async function checkAddresses(wanted: Lookup): Promise<{ findings: Finding[]; reachable: string[] }> {
  const { record, name, port, expected } = wanted;
  const dns = findingsOf("DNS");
  const cure =
    "Run `firstflight apply` or, at a DNS provider, make the records match infra/dns.zone. Then wait for the old ones to expire.";
  let found: string[];
  try {
    found = isLocalName(name)
      ? ["127.0.0.1"]
      : canonical((await lookup(name, { all: true })).map(({ address }) => address));
  } catch (error) {
    return { findings: [dns.fail(`${record} does not resolve (${causeOf(error)}).`, cure)], reachable: [] };
  }
  // An address that is not the deployment's may be a stranger's, so it is not contacted.
  const ours = expected ? found.filter((address) => canonical(expected).includes(address)) : found;
  const findings = [
    expected && String(found) !== String(canonical(expected))
      ? dns.fail(
          `${record} resolves to ${found.join(", ")}, not to ${expected.join(", ")}.`,
          found.some(isLocalName)
            ? `Take ${name} out of /etc/hosts, which hides its DNS records.`
            : `${cure} If the host has moved, give \`firstflight init\` its addresses.`,
        )
      : dns.ok(`${record} resolves to ${found.join(", ")}.`),
  ];

  const { warn, fail } = findingsOf("network");
  const connectFaults = await Promise.all(ours.map((address) => connectFault(address, port)));
  ours.forEach((address, index) => {
    const detail = `Port ${port} of ${address} cannot be reached (${connectFaults[index]}).`;
    if (/ENETUNREACH|EADDRNOTAVAIL/.test(connectFaults[index] ?? "") && connectFaults.includes(undefined)) {
      findings.push(warn(detail, "This machine has no route there. Run doctor from one that has."));
    } else if (connectFaults[index])
      findings.push(
        fail(detail, `${wanted.start}${isLocalName(name) ? "" : ", and open the port in the firewall"}.`),
      );
  });
  return { findings, reachable: ours.filter((_, index) => !connectFaults[index]) };
}

/** Tries the ports of the deployment's private parts on its own public address. */
export async function checkPrivatePorts(address: string, ports = usualPorts): Promise<Finding[]> {
  if (isLoopback(address)) return [];
  const { ok, fail } = findingsOf("private ports");
  const parts = Object.entries({
    [CLICKHOUSE_PORT]: "ClickHouse",
    9000: "ClickHouse",
    [ports.collector]: "the collector",
    [ports.admin]: "the dashboard and metrics",
  });
  const connectFaults = await Promise.all(
    parts.map(([port]) => connectFault(address, Number(port), FILTERED_MS)),
  );
  const open = parts.filter((_, place) => !connectFaults[place]);
  if (open.length === 0) return [ok(`${parts.map(([port]) => port).join(", ")} are closed on ${address}.`)];
  return open.map(([port, part]) =>
    fail(`Port ${port} of ${address} is open, and is that of ${part}.`, "Make it listen on 127.0.0.1 only."),
  );
}
