/** Runs inside each namespace of a packet link, and does there what it is told. The near one carries the packets. */
import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";
import { listen } from "../common/listen.ts";
import { COLLECTOR_PORT, DNS_PORT } from "./addresses.ts";
import { clockMs } from "./clock.ts";
import type { Conditions } from "./conditions.ts";
import { delayOf, drawDelay } from "./delay-line.ts";
import { Shaper } from "./shaper.ts";
import { openTunnel } from "./tunnel.ts";

/** Each is answered by an empty message. After `listen`, the socket comes with it. */
export type Order =
  | { run: string[] }
  | { listen: { protocol: "tcp" | "udp"; host: string; port: number } }
  | { tunnels: true }
  | { shape: Conditions; seed: string };

const UDP = 17;
type Carry = (packet: Buffer) => void;
let tunnels: Record<"near" | "far", Awaited<ReturnType<typeof openTunnel>>>;
let carry: { up?: Carry; down?: Carry } = {};

function carrier(conditions: Conditions, direction: "up" | "down", seed: string): Carry {
  const shaper = new Shaper(conditions, direction, seed);
  const delay = delayOf(conditions);
  const { inject } = direction === "up" ? tunnels.far : tunnels.near;
  return (packet) => {
    const [version, headerBytes] = [packet.readUInt8() >> 4, (packet.readUInt8() & 15) * 4];
    if (version !== 4 || packet.length < headerBytes + 4) return;
    const serverPort = packet.readUInt16BE(headerBytes + (direction === "up" ? 2 : 0));
    // No metric holds a lookup or a beacon, and losing one would only stall the run for seconds.
    const isSpared = serverPort === DNS_PORT || serverPort === COLLECTOR_PORT;
    if (!isSpared && ((conditions.blocksUdp && packet[9] === UDP) || shaper.loses())) return;
    const sentMs = shaper.enqueue(packet.length, clockMs());
    if (sentMs !== undefined) inject(packet, sentMs + drawDelay(delay));
  };
}

async function carryOut(order: Order) {
  if ("run" in order) {
    execFileSync("sh", ["-ec", order.run.join("\n")], { stdio: "pipe" });
  } else if ("tunnels" in order) {
    const [near, far] = await Promise.all([openTunnel("near"), openTunnel("far")]);
    tunnels = { near, far };
    tunnels.near.onPacket((packet) => carry.up?.(packet));
    tunnels.far.onPacket((packet) => carry.down?.(packet));
  } else if ("shape" in order) {
    carry = { up: carrier(order.shape, "up", order.seed), down: carrier(order.shape, "down", order.seed) };
  } else {
    const { protocol, host, port } = order.listen;
    const socket = protocol === "tcp" ? createServer() : createSocket("udp4");
    await ("bind" in socket ? once(socket.bind(port, host), "listening") : listen(socket, port, host));
    return socket;
  }
}

process.on("message", (order: Order) =>
  carryOut(order).then(
    (socket) => process.send?.({}, socket, {}, () => socket?.close()),
    (error) => process.send?.({ error: String(error.stderr || error.message) }),
  ),
);
