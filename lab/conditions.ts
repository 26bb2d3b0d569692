/** What a link is asked to be, and how that is written in names, sentences and rows. */
import type { congestionControls } from "../study/file/link-settings.ts";
import type { FieldValues } from "../study/record/fields.ts";

export interface Conditions {
  rttMs: number;
  /** Each direction adds up to this much, at random. */
  jitterMs?: number;
  /** Towards the browser, in Mbit/s of IP packets. Without it there is no limit. */
  bandwidth?: number;
  /** From the browser. By default, the same. */
  upload?: number;
  /** How many packets may wait for the bandwidth, each way. */
  queue?: number;
  /** Per cent of packets, each way. */
  loss?: number;
  /** The mean number of packets lost in a row. Without it, each is lost independently. */
  burst?: number;
  /** Of the server's TCP, in segments. */
  initcwnd?: number;
  congestion?: (typeof congestionControls)[number];
  /** Loses all UDP but DNS, as some firewalls do. */
  blocksUdp?: boolean;
}

export type LinkKind = "packet" | "relay";

export const MTU = 1500;
/** Of a bandwidth in Mbit/s. Without one there is no limit. */
export const bytesPerMs = (mbits = Number.POSITIVE_INFINITY) => mbits * 125;
// BBR spreads the first window over part of a round trip, which would blur the step that a large chain costs.
export const serverTcp = ({ initcwnd = 10, congestion = "cubic" }: Conditions) => ({ initcwnd, congestion });

/** Each condition that is set, in a study's name and in a sentence. `#` is its value. */
const wording: Record<keyof Conditions, [name: string, words: string]> = {
  rttMs: ["#ms", "# ms round trip"],
  jitterMs: ["jitter#", "# ms of jitter"],
  bandwidth: ["#mbit", "# Mbit/s"],
  upload: ["up#", "# Mbit/s up"],
  queue: ["queue#", "a queue of # packets"],
  loss: ["loss#", "#% loss"],
  burst: ["burst#", "in bursts of # packets"],
  initcwnd: ["initcwnd#", "initial congestion window # segments"],
  congestion: ["#", "#"],
  blocksUdp: ["noudp", "UDP blocked"],
};
const keys = Object.keys(wording) as (keyof Conditions)[];

/** For each condition that is set in any of `all`, the values that it takes. */
const valuesIn = (all: Conditions[]) =>
  keys
    .filter((key) => key === "rttMs" || all.some((each) => each[key]))
    .map((key) => ({ key, values: [...new Set(all.map((each) => each[key] ?? 0))] }));

/** Runs over different links are different experiments, so they go under different names. */
export function nameOf(all: Conditions[]): string {
  const fixed = valuesIn(all).filter(({ values }) => values.length === 1);
  const parts = fixed.map(({ key, values }) => wording[key][0].replace("#", String(values)));
  return [...parts, ...(all.length > 1 ? ["sweep"] : [])].join("-");
}

/** The conditions alone, from anything that holds them. */
export const conditionsOf = (holder: Conditions): Conditions =>
  Object.assign({ rttMs: holder.rttMs }, ...keys.map((key) => ({ [key]: holder[key] })));

export function describeLink(kind: LinkKind, all: Conditions[]): string {
  const filled = all.map((each) => (kind === "packet" ? { ...each, ...serverTcp(each) } : each));
  const parts = valuesIn(filled).map(({ key, values }) => wording[key][1].replace("#", values.join(" / ")));
  return (kind === "packet" ? ["packet link", ...parts, `MTU ${MTU}`] : ["relay", ...parts]).join(", ");
}

export function recordOf(kind: LinkKind, conditions: Conditions): Partial<FieldValues> {
  const { rttMs: link_rtt, bandwidth = null, loss = 0 } = conditions;
  return { link: kind, link_rtt, ...(kind === "packet" && { bandwidth, loss, ...serverTcp(conditions) }) };
}

/** Why a link cannot do what is asked, if it cannot. */
export function refusal(kind: LinkKind, conditions: Conditions, hasQuic: boolean): string | undefined {
  const { bandwidth, upload, queue, loss, burst } = conditions;
  if (kind === "relay") {
    if (hasQuic) return "A relay carries no UDP and has no DNS, so QUIC arms need the packet link.";
    if (keys.some((key) => conditions[key] && key !== "rttMs" && key !== "jitterMs"))
      return "A relay only delays. Bandwidth, loss, the initial window and congestion control need the packet link.";
  }
  if (hasQuic && (conditions.initcwnd ?? conditions.congestion)) {
    return "Caddy's QUIC has a fixed initial window and congestion control. Leave them unset, or remove the QUIC arms.";
  }
  if (queue && !bandwidth && !upload)
    return "Packets queue only for a bandwidth. Set one, or leave the queue unset.";
  if (burst && loss === undefined) return "Bursts need a loss rate. Set one, or leave the burst unset.";
}
