/** One direction of a link, as arithmetic: which packets are lost, and how long the rest wait for the bandwidth. */
import { createHash } from "node:crypto";
import { bytesPerMs, type Conditions, MTU } from "./conditions.ts";

const LEAST_QUEUE = 100;

export class Shaper {
  readonly #bytesPerMs: number;
  readonly #queueLimit: number;
  /** The chance of a loss after a packet that got through, and after one that did not. */
  readonly #chances: [afterKept: number, afterLost: number];
  readonly #seed: string;
  /** When each queued packet will have been sent. */
  readonly #queue: number[] = [];
  #chance: number;
  #draws = 0;

  constructor(conditions: Conditions, direction: "down" | "up", seed: string) {
    const { rttMs, bandwidth, upload = bandwidth, queue, loss = 0, burst } = conditions;
    this.#bytesPerMs = bytesPerMs(direction === "down" ? bandwidth : upload);
    this.#queueLimit = queue ?? Math.max((this.#bytesPerMs * rttMs) / MTU || 0, LEAST_QUEUE);
    const share = loss / 100;
    // Gilbert's two states, with the same share lost in the long run.
    this.#chances = burst ? [share / (1 - share) / burst, 1 - 1 / burst] : [share, share];
    this.#chance = share;
    this.#seed = `${seed} ${direction}`;
  }

  /** Decides the fate of the next packet. */
  loses(): boolean {
    if (this.#chances[0] === 0) return false;
    const draw = createHash("sha256")
      .update(`${this.#seed} ${this.#draws++}`)
      .digest()
      .readUInt32BE();
    const isLost = draw / 2 ** 32 < this.#chance;
    this.#chance = this.#chances[isLost ? 1 : 0];
    return isLost;
  }

  /** When the packet's last byte will have been sent, or nothing if the queue is full. */
  enqueue(bytes: number, now: number): number | undefined {
    while ((this.#queue[0] ?? Number.POSITIVE_INFINITY) <= now) this.#queue.shift();
    if (this.#queue.length >= this.#queueLimit) return;
    const sent = (this.#queue.at(-1) ?? now) + bytes / this.#bytesPerMs;
    this.#queue.push(sent);
    return sent;
  }
}
