import { freePortRange } from "../common/listen.ts";
import type { Arm } from "../study/arm.ts";
import { armDomain } from "../study/arm-domain.ts";
import { definitionsOf } from "./directory.ts";
import { type Listener, sentBy } from "./listener.ts";
import { whyRefused } from "./pki/acceptance.ts";
import type { Chain } from "./pki/chain.ts";
import {
  type Arms,
  type ProvenListener,
  type Surroundings,
  startListener,
  type Unserved,
} from "./proven-listeners.ts";
import { runtimeLimit } from "./tls-options.ts";

interface Options extends Pick<Surroundings, "content" | "pagesSocket"> {
  chainOf(study: Arms, arm: Arm): Promise<Chain>;
  onCaddyExit(): void;
}

/** An arm's listener, or why it has none. With both, the listener is an earlier one that could not be replaced. */
interface Loaded {
  proven?: ProvenListener;
  reason?: string;
}

/** The listeners that plans may name, and those that only impressions in flight still need. */
export class ListenerSet {
  readonly #options: Options;
  #arms: readonly Arm[] = [];
  /** By definition. */
  #current = new Map<string, Loaded>();
  /** Each with the time at which it may stop. */
  readonly #retiring = new Map<ProvenListener, number>();
  /** From when each definition has been answered. */
  #since = new Map<string, number>();
  #impressionMs = 0;

  constructor(options: Options) {
    this.#options = options;
  }

  /** Starts what a study needs, keeping what has not changed. `route` must bring the listeners into use. */
  async load(
    study: Arms,
    impressionMs: number,
    route: (listeners: Listener[]) => Promise<void>,
  ): Promise<void> {
    const distinct = [...new Map(study.arms.map((arm) => [arm.definition, arm])).values()];
    const firstPort = await freePortRange(distinct.length);
    const loaded = await Promise.all(
      distinct.map(async (arm, index) => {
        return [arm.definition, await this.#loadArm(study, arm, impressionMs, firstPort + index)] as const;
      }),
    );
    const next = loaded.flatMap(([, { proven }]) => proven ?? []);
    const leaving = this.#inUse.filter((proven) => !next.includes(proven));
    // Until the routes are in place, no report may name the new listeners.
    await route([...this.#retiring.keys(), ...leaving, ...next].map(({ listener }) => listener)).finally(
      () => {
        this.#current = new Map(loaded);
        for (const proven of next) this.#retiring.delete(proven);
        for (const proven of leaving) this.#retiring.set(proven, performance.now() + this.#impressionMs);
      },
    );
    [this.#arms, this.#impressionMs] = [study.arms, impressionMs];
    this.#noteAnswered();
  }

  async #loadArm(study: Arms, arm: Arm, forMs: number, caddyPort: number): Promise<Loaded> {
    const { domain } = study.endpoints;
    const earlier = this.#current.get(arm.definition)?.proven;
    const old = earlier?.listener.domain === armDomain(domain, arm) ? earlier : undefined;
    const limit = runtimeLimit(arm);
    if (limit) return { reason: limit };
    try {
      const chain = await this.#options.chainOf(study, arm);
      const reason = whyRefused(sentBy(arm, chain), arm, { domain: armDomain(domain, arm), forMs });
      if (reason) return { reason };
      const isSame =
        old?.chain.certificates.join() === chain.certificates.join() &&
        old.listener.arm.quicTimeoutMs === arm.quicTimeoutMs;
      // A staple is fetched anew.
      if (isSame && !arm.stapling) return { proven: old };
      const proven = await startListener(arm, chain, { ...this.#options, domain, caddyPort });
      proven.caddy?.exited.then(() => this.#all.includes(proven) && this.#options.onCaddyExit());
      return { proven };
    } catch (error) {
      // Such as a certificate that is half written.
      return { proven: old, reason: (error as Error).message };
    }
  }

  /** Takes out of the plans what would expire during an impression. */
  dropExpiring(): void {
    for (const [definition, { proven }] of this.#current) {
      if (!proven) continue;
      const { listener, chain } = proven;
      const leftMs = proven.expiresAt - Date.now();
      if (leftMs >= this.#impressionMs) continue;
      const use = { domain: listener.domain, forMs: this.#impressionMs };
      this.#current.set(definition, { reason: whyRefused(sentBy(listener.arm, chain), listener.arm, use) });
      this.#retiring.set(proven, performance.now() + leftMs);
    }
  }

  /** Stops the listeners that no impression needs any more. True if there were any. */
  stopRetired(): boolean {
    const ended = [...this.#retiring].filter(([, until]) => until <= performance.now());
    for (const [proven] of ended) {
      this.#retiring.delete(proven);
      proven.caddy?.close();
    }
    if (ended.length > 0) this.#noteAnswered();
    return ended.length > 0;
  }

  /** Says that nothing was answered for a while. */
  noteBreak(): void {
    this.#since.clear();
    this.#noteAnswered();
  }

  #noteAnswered(): void {
    const definitions = this.listeners.flatMap(definitionsOf);
    this.#since = new Map(definitions.map((name) => [name, this.#since.get(name) ?? performance.now()]));
  }

  get #inUse(): ProvenListener[] {
    return [...this.#current.values()].flatMap(({ proven }) => proven ?? []);
  }

  get #all(): ProvenListener[] {
    return [...this.#retiring.keys(), ...this.#inUse];
  }

  /** All that must be answered, the current ones last. */
  get listeners(): Listener[] {
    return this.#all.map(({ listener }) => listener);
  }

  /** Those that plans may name. */
  get serving(): Listener[] {
    return this.#inUse.map(({ listener }) => listener);
  }

  get answering(): Record<string, number> {
    const now = performance.now();
    return Object.fromEntries([...this.#since].map(([definition, at]) => [definition, Math.floor(now - at)]));
  }

  get unserved(): Unserved[] {
    return this.#faults(false);
  }

  /** The arms that are served as they were before the last load, and why. */
  get outdated(): Unserved[] {
    return this.#faults(true);
  }

  #faults(areServed: boolean): Unserved[] {
    return this.#arms.flatMap((arm) => {
      const { proven, reason } = this.#current.get(arm.definition) ?? {};
      return reason && Boolean(proven) === areServed ? [{ arm, reason }] : [];
    });
  }

  provenFor({ definition }: Arm): ProvenListener | undefined {
    return this.#current.get(definition)?.proven;
  }

  async close(): Promise<void> {
    const all = this.#all;
    this.#current.clear();
    this.#retiring.clear();
    this.#since.clear();
    await Promise.all(all.map(({ caddy }) => caddy?.close()));
  }
}
