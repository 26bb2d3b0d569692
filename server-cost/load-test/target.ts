import { spawnSync } from "node:child_process";
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { isLoopback } from "../../common/addresses.ts";
import { programOf } from "../../common/cores.ts";
import type { Arm } from "../../study/arm.ts";
import { runtimeLimit } from "../../tls-endpoints/tls-options.ts";
import { type Server, serverCore } from "./servers.ts";
import { addressOf, subdomain } from "./site.ts";

export interface Target {
  url: URL;
  /** The server's process, where it cannot be found from its port. Its children count too. */
  pid?: number;
  allowPublic?: boolean;
}

/** They own a port, but the TLS is done elsewhere, so their CPU is not the server's. */
const FORWARDERS = /^(docker-pr|rootless|slirp|pasta|ssh|socat|kubectl|systemd)/;

export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, "");

export const isOwnNetwork = (address: string): boolean =>
  ["loopback", "private", "uniqueLocal", "carrierGradeNat"].includes(ipaddr.process(address).range());

/** The processes that take connections to a loopback address and port. */
function listenersOf(address: string, port: number): number[] {
  const { stdout } = spawnSync("ss", ["-Hltnp", `sport = :${port}`], { encoding: "utf8" });
  const lines = (stdout ?? "").split("\n");
  const boundTo = (...hosts: string[]) =>
    lines.filter((line) => hosts.some((host) => line.includes(` ${host}:${port} `)));
  const exact = boundTo(address, `[${address}]`);
  const sockets = exact.length > 0 ? exact : boundTo("*", isIP(address) === 4 ? "0.0.0.0" : "[::]");
  const pids = [...new Set(sockets.join().match(/(?<=pid=)\d+/g))].map(Number);
  return pids.some((pid) => FORWARDERS.test(programOf(pid))) ? [] : pids;
}

/** The user's own server. Its name is resolved once, so every connection goes to the address that was allowed. */
export async function reachTarget({ url, pid, allowPublic }: Target, arms: readonly Arm[]): Promise<Server> {
  const name = hostOf(url);
  const { address: host } = await lookup(/\.localhost$/.test(name) ? "localhost" : name, {
    order: "ipv4first",
  }).catch(() => {
    throw new Error(`The name ${name} does not resolve. Check the spelling of --target.`);
  });
  if (!allowPublic && !isOwnNetwork(host)) {
    throw new Error(
      `${host} is not a loopback or private address, and this test loads a server to its limit. ` +
        "If the server is yours, add --allow-public.",
    );
  }
  if (pid && !programOf(pid))
    throw new Error(`There is no process ${pid} on this machine. Check --target-pid.`);
  const port = Number(url.port || 443);
  const pids = pid ? [pid] : isLoopback(host) ? listenersOf(host, port) : [];
  return {
    unserved: arms.flatMap((arm) => {
      const reason = runtimeLimit(arm);
      return reason ? [{ arm, reason }] : [];
    }),
    cores: isLoopback(host) || pid ? serverCore() : [],
    versions: [],
    nameOf: (_arm, header = "") => `target ${header.replace(/[^ -~]/g, "").slice(0, 60)}`.trim(),
    reach: () => ({ address: { host, port }, pids }),
    urlOf(_arm, file) {
      if (file.host && isIP(name))
        throw new Error("The multi-domain page needs subdomains. Give --target a name, such as localhost.");
      const address = addressOf(file.name, url);
      address.hostname = subdomain(file.host, url.hostname);
      return address;
    },
    async close() {},
  };
}
