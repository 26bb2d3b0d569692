/** Which names and addresses a scan must leave alone. */
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { BadLine, mapLines } from "../lists/lines.ts";
import { isHostname, parseTarget } from "../lists/target.ts";

const MAX_ENTRIES = 1_000_000;
const GLOBAL_UNICAST = ipaddr.parseCIDR("2000::/3");

/** Anything that is not routed on the public Internet, including IPv4 addresses wrapped in IPv6. */
export function isPrivate(address: string): boolean {
  const parsed = ipaddr.process(address);
  return parsed.range() !== "unicast" || (parsed.kind() === "ipv6" && !parsed.match(GLOBAL_UNICAST));
}

/** IPv4, however it is written, lies above all of IPv6, or a range such as ::/8 would cover it. */
function numberOf(address: string): bigint {
  const bytes = Buffer.from(ipaddr.process(address).toByteArray());
  return BigInt(`0x${bytes.toString("hex")}`) | (bytes.length === 4 ? 1n << 128n : 0n);
}

const networkOf = (address: bigint, hostBits: number) => (address >> BigInt(hostBits)).toString(32);

export class Blocklist {
  /** By their number of host bits. Node's own BlockList tries every entry in turn, for each address. */
  readonly #networks = new Map<number, Set<string>>();
  readonly #domains = new Set<string>();

  /** Takes addresses, CIDR ranges and domains. A line that is none of them is an error, never skipped. */
  async read(path: string): Promise<void> {
    let entries = 0;
    const addLine = (text: string, line: number) => {
      for (const entry of text.replace(/#.*/, "").match(/[^\s,;"]+/g) ?? []) {
        if (++entries > MAX_ENTRIES)
          throw new BadLine(
            line,
            `a blocklist may have ${MAX_ENTRIES / 1e6} million entries. Join addresses into ranges`,
          );
        if (this.#addEntry(entry)) continue;
        const shown = JSON.stringify(entry.slice(0, 80));
        throw new BadLine(
          line,
          `${shown} is not an address, a CIDR range or a domain. Correct it, or put # before it`,
        );
      }
    };
    for await (const _batch of mapLines(path, path, addLine));
  }

  #addNetwork(address: string, prefix?: number): void {
    const hostBits = prefix === undefined ? 0 : (isIP(address) === 4 ? 32 : 128) - prefix;
    const networks = this.#networks.get(hostBits) ?? new Set();
    this.#networks.set(hostBits, networks.add(networkOf(numberOf(address), hostBits)));
  }

  #addEntry(entry: string): boolean {
    const [, network = "", prefix] = /^([\d.]+|[\da-f.]*:[\da-f:.]*)\/(.*)$/i.exec(entry) ?? [];
    if (prefix !== undefined) {
      if (!isIP(network) || !ipaddr.isValidCIDR(entry)) return false;
      this.#addNetwork(network, Number(prefix));
      return true;
    }
    const { host } = parseTarget(entry.replace(/^\*?\./, ""));
    if (isIP(host)) this.#addNetwork(host);
    else if (isHostname(host) && (host.includes(".") || /^\*?\.|^localhost$/.test(entry)))
      this.#domains.add(host);
    else return false;
    return true;
  }

  /** A domain covers every name under it. */
  hasName(name: string): boolean {
    const labels = name.split(".");
    return labels.some((_, index) => this.#domains.has(labels.slice(index).join(".")));
  }

  hasAddress(address: string): boolean {
    const number = numberOf(address);
    return [...this.#networks].some(([hostBits, networks]) => networks.has(networkOf(number, hostBits)));
  }
}
