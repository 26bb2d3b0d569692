/**
 * A link that carries IP packets between two network namespaces, so that handshakes and congestion
 * windows act as on a real path. It changes nothing in the machine's own network, and has no way out.
 *
 *     browser --near namespace-- tun ~~ loss, queue, delay ~~ tun --far namespace-- relay --loopback-- servers
 *
 * A socket stays in the namespace where it was made. So the processes inside make the listening
 * sockets and hand them out here, and servers on this machine's loopback need not move.
 */
import type { Socket } from "node:dgram";
import { mkdtempSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Closers, closedOnFailure } from "../common/closers.ts";
import { FAR, NEAR } from "./addresses.ts";
import { MTU, serverTcp } from "./conditions.ts";
import type { Link } from "./link.ts";
import { startNamespace } from "./namespace.ts";
import { NO_DELAY, relay } from "./relay.ts";
import { relayDatagrams } from "./udp-relay.ts";

// A user namespace gives anyone the right to set up networks of their own.
const isRoot = process.getuid?.() === 0;
const AS_OWNER = isRoot ? [] : ["--user", "--preserve-credentials"];
// Chromium will not use its sandbox as root, which the owner of a user namespace appears to be.
const AS_USER = isRoot
  ? []
  : ["unshare", `--map-user=${process.getuid?.()}`, `--map-group=${process.getgid?.()}`];

/** The system's own resolver, which may be a socket in the file system, must not hear the browser's names. */
const resolverFiles = { "resolv.conf": `nameserver ${FAR}\n`, "nsswitch.conf": "hosts: files dns\n" };
const USE_LAB_RESOLVER = `
  for file in "$0"/*; do mount --bind "$file" "/etc/$(basename "$file")" || exit; done
  [ ! -d /run/nscd ] || mount -t tmpfs none /run/nscd || exit
  exec "$@"`;

const bringUp = (device: string, address: string, peer: string) => [
  `ip address add ${address}/32 dev ${device}`,
  // Only the link's own queue may drop a packet.
  `ip link set ${device} mtu ${MTU} txqueuelen 10000 up`,
  `ip route add ${peer} dev ${device}`,
  // Each connection starts afresh, as a new viewer's would.
  "echo 1 >/proc/sys/net/ipv4/tcp_no_metrics_save",
];

export const startPacketLink = (): Promise<Link> =>
  closedOnFailure(build).catch((error: Error) => {
    const cause = error.message.trim().split("\n")[0];
    throw new Error(`no packet link (${cause}); it needs Linux namespaces, socat and iproute2`);
  });

async function build(closers: Closers): Promise<Link> {
  const folder = mkdtempSync(join(tmpdir(), "firstflight-link-"));
  closers.defer(() => rm(folder, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(resolverFiles)) writeFileSync(join(folder, name), text);

  const near = closers.own(startNamespace(["unshare", ...(isRoot ? [] : ["--map-root-user"]), "--net"]));
  await near.order({ tunnels: true });
  const enterNear = ["nsenter", `--target=${near.pid}`, "--net", ...AS_OWNER];
  const far = closers.own(startNamespace([...enterNear, "unshare", "--net"]));
  // Its answer shows that its namespace exists.
  await far.order({ run: ["ip link set lo up"] });
  await near.order({
    run: ["ip link set lo up", `ip link set far netns ${far.pid}`, ...bringUp("near", NEAR, FAR)],
  });
  await far.order({ run: bringUp("far", FAR, NEAR) });

  let lastRoute = "";
  return {
    kind: "packet",
    enter: [...enterNear, "unshare", "--mount", "sh", "-c", USE_LAB_RESOLVER, folder, ...AS_USER],
    crashed: near.ended,
    close: () => closers.close(),

    async open(route) {
      const { protocol = "tcp", port, isNear } = route;
      const socket = await (isNear ? near : far).order({
        listen: { protocol, port, host: isNear ? "127.0.0.1" : FAR },
      });
      if (protocol === "udp") closers.own(relayDatagrams(socket as Socket, route.target));
      else closers.own(relay(route, NO_DELAY, socket as Server));
    },

    async set(conditions, seed) {
      const { initcwnd, congestion } = serverTcp(conditions);
      const route = `ip route replace ${NEAR} dev far initcwnd ${initcwnd} congctl ${congestion}`;
      if (route !== lastRoute) {
        await far.order({ run: [route] }).catch((error) => {
          throw new Error(`This kernel cannot give the link ${congestion}: ${error.message.trim()}`);
        });
      }
      lastRoute = route;
      await near.order({ shape: conditions, seed });
    },
  };
}
