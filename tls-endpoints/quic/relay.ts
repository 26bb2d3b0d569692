import { createHmac, randomBytes } from "node:crypto";
import { createSocket, type RemoteInfo, type Socket } from "node:dgram";
import type { ProbeName } from "../../study/probe-address.ts";
import { quicIdleMs } from "../../study/probe-needs.ts";
import { NOT_TLS, nameIn } from "../client-hello.ts";
import { Directory } from "../directory.ts";
import { ignore } from "../engine.ts";
import { OpenSet } from "../open-set.ts";
import type { RouterEvents, Routing } from "../router.ts";
import { destinationOf, joinHello, MIN_DATAGRAM_BYTES, type Piece, readInitial } from "./initial.ts";
import { RECEIVE_BUFFER_BYTES } from "./sockets.ts";

/** A hello takes two or three, and 0-RTT a few more. */
const MAX_EARLY_DATAGRAMS = 10;
/**
 * Caddy sends its closing packet once, and a browser that misses it sends the next probe down a dead connection.
 * So a small packet that ends a long silence is repeated, within the banner's pause.
 */
const [MAX_CLOSE_BYTES, CLOSE_REPEATS_MS] = [100, [40, 80, 120]];

/** The datagrams between one client port and one Caddy. */
interface Flow {
  client: string;
  firstId: Buffer;
  /** Until the hello is whole. */
  held: Buffer[];
  pieces: Piece[];
  name?: ProbeName;
  caddy?: { socket: Socket; port: number };
  /** The client has shown that it gets our packets. */
  answered: boolean;
}

/** Reads the hello of each QUIC connection, and relays its datagrams to the Caddy that its hostname names. */
export class QuicRelay {
  #listeners = new Directory([], (listener) => listener);
  readonly #events: RouterEvents;
  readonly #sockets = new Set<Socket>();
  readonly #flows = new Map<string, Flow>();
  readonly #open = new OpenSet<Flow>((flow) => this.#end(flow));
  readonly #addressKey = randomBytes(16);

  constructor(events: RouterEvents) {
    this.#events = events;
  }

  update({ listeners, timeoutMs }: Routing): void {
    const overQuic = listeners.filter(({ arm }) => arm.transport === "quic");
    this.#listeners = new Directory(overQuic, (listener) => listener);
    // A flow lasts until Caddy's closing packet has passed.
    this.#open.lifeMs = timeoutMs + Math.max(0, ...overQuic.map(({ arm }) => quicIdleMs(arm)));
  }

  listen(socket: Socket): void {
    this.#sockets.add(socket);
    socket.on("error", ignore).on("message", (datagram, from) => {
      // Node throws rather than send to port 0.
      if (from.port !== 0) this.#receive(socket, datagram, from);
    });
  }

  stopListening(socket: Socket): void {
    if (this.#sockets.delete(socket)) socket.close();
  }

  close(): void {
    for (const socket of this.#sockets) this.stopListening(socket);
    this.#open.close();
  }

  #receive(socket: Socket, datagram: Buffer, from: RemoteInfo): void {
    const client = `${from.address} ${from.port}`;
    const id = destinationOf(datagram);
    let flow = this.#flows.get(client);
    if (flow?.caddy) {
      // A client takes up the server's connection ID as soon as it hears from it.
      if (!flow.answered && !id?.equals(flow.firstId)) {
        flow.answered = true;
        this.#open.promote(flow);
      }
      flow.caddy.socket.send(datagram, flow.caddy.port, "127.0.0.1");
      return;
    }
    const pieces = id && datagram.length >= MIN_DATAGRAM_BYTES && readInitial(datagram, "client", id);
    if (!flow) {
      if (!pieces) return;
      flow = { client, firstId: id, held: [], pieces: [], answered: false };
      this.#flows.set(client, flow);
      this.#open.add(flow);
    }
    if (flow.held.push(datagram) > MAX_EARLY_DATAGRAMS) this.#open.drop(flow);
    else if (pieces) {
      flow.pieces.push(...pieces);
      this.#route(flow, socket, from);
    }
  }

  #route(flow: Flow, socket: Socket, from: RemoteInfo): void {
    const hello = joinHello(flow.pieces);
    if (!hello) return;
    const hostname = nameIn(hello);
    const found = hostname === NOT_TLS ? undefined : this.#listeners.find(hostname);
    if (!found || !this.#events.admits(found.name)) return void this.#open.drop(flow);
    const { name, entry: listener } = found;
    const [port, idleMs] = [listener.caddyPort as number, quicIdleMs(listener.arm)];
    const caddy = createSocket({ type: "udp4", recvBufferSize: RECEIVE_BUFFER_BYTES }).on("error", ignore);
    const send = (datagram: Buffer) =>
      this.#sockets.has(socket) && socket.send(datagram, from.port, from.address);
    let heardAt = performance.now();
    caddy.on("message", (datagram, sender) => {
      if (sender.port !== port) return;
      send(datagram);
      const isClosing = datagram.length <= MAX_CLOSE_BYTES && performance.now() - heardAt > idleMs / 2;
      if (isClosing && flow.answered)
        for (const ms of CLOSE_REPEATS_MS) setTimeout(send, ms, datagram).unref();
      heardAt = performance.now();
    });
    caddy.bind({ address: this.#standIn(from.address), exclusive: true });
    for (const datagram of flow.held) caddy.send(datagram, port, "127.0.0.1");
    Object.assign(flow, { name, caddy: { socket: caddy, port }, held: [], pieces: [] });
  }

  /**
   * The loopback address from which Caddy hears a client. Were it the same for all, a token that Caddy gave one client
   * would lift the amplification limit for any forged address. Only Linux has more than one.
   */
  #standIn(address: string): string {
    if (process.platform !== "linux") return "127.0.0.1";
    const [a, b, c = 0] = createHmac("sha256", this.#addressKey).update(address).digest();
    return `127.${a}.${b}.${1 + (c % 254)}`;
  }

  #end({ client, caddy, name, answered }: Flow): void {
    this.#flows.delete(client);
    caddy?.socket.close();
    // Only the server of Caddy's pages knows of a request. It reports the probe as served, which outweighs this.
    if (name) this.#events.onEnd(name, answered ? "quic_failed" : "udp_lost");
  }

  get shedCount(): number {
    return this.#open.shed;
  }
}
