import type { z } from "zod";
import { metricNames } from "../record/metrics.ts";
import { amount, oneOf, oneOrMore, section, whole } from "./values.ts";

/** Round trips are in ms, and bandwidths in Mbit/s. docs/lab.md gives the source of each. */
export const linkProfiles = {
  fibre: { rttMs: 4, bandwidth: 20, upload: 5 },
  cable: { rttMs: 28, bandwidth: 5, upload: 1 },
  "4g": { rttMs: 170, bandwidth: 9, upload: 9 },
  "3g": { rttMs: 300, bandwidth: 1.6, upload: 0.768 },
  satellite: { rttMs: 650, bandwidth: 10, upload: 2 },
};
export const congestionControls = ["cubic", "bbr", "reno"] as const;
const profileNames = Object.keys(linkProfiles) as (keyof typeof linkProfiles)[];

const ms = (max: number) => amount(0, max, { ms: 1 });
const mbits = amount(0.05, 100, { mbit: 1, mbits: 1, mbps: 1, m: 1, kbit: 0.001, kbps: 0.001 });

/** One value, or several to sweep. */
const sweepOf = <T extends z.ZodType>(item: T) =>
  oneOrMore(item, 50).refine((values) => new Set(values).size === values.length, {
    error: "has a value twice. Commas part the values, so write a half as 0.5.",
  });

/** The study file's `lab` section: how `demo` runs the study. `demo`'s options are read by it too, and win. */
export const linkSettings = section({
  profile: sweepOf(oneOf(profileNames, { fiber: "fibre" })),
  rtt_ms: sweepOf(ms(2000)),
  jitter_ms: ms(1000),
  bandwidth_mbits: sweepOf(mbits),
  upload_mbits: mbits,
  queue_packets: whole(1, 10_000),
  loss_percent: sweepOf(amount(0, 30, { "%": 1 })),
  loss_burst: amount(1, 100),
  // A browser on Linux first offers a window of 64 kB, which would hide a larger one.
  initcwnd: sweepOf(whole(1, 40)),
  congestion: sweepOf(oneOf(congestionControls)),
  seed: whole(0, 2 ** 32),
  impressions: whole(1, 100_000),
  /** The figure that the run ends with. */
  curve: section({
    x: oneOf(["padding_kb", "payload_kb", "chain_bytes", "rtt", "loss", "bandwidth", "initcwnd"]),
    metric: oneOf(metricNames).optional(),
    percentile: amount(1, 99).optional(),
  }),
}).partial();

export type LinkSettings = z.output<typeof linkSettings>;
