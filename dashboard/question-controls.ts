/** The controls that several pages share. They show what the answer says it resolved, and have no defaults of their own. */
import { html, nothing } from "lit-html";
import type { View } from "../analysis/views/view.ts";
import { dimensionNames, dimensions } from "../study/record/dimensions.ts";
import { metricNames, metrics } from "../study/record/metrics.ts";
import { choose, param } from "./address.ts";
import { choices } from "./choices.ts";
import { menu, numberField, type Options, segments } from "./controls.ts";
import { ask } from "./requests.ts";

export type Resolved = Partial<
  Pick<View, "margin" | "tolerance" | "weights"> & Record<"a" | "b" | "metric" | "intervals", string | null>
> & {
  /** The fields that the server could not resolve. */
  refused?: string[];
};

/** The last answer of each route. */
const previous = new Map<string, Resolved>();

/** What the answer at `url` resolved. Until it comes, the address and the previous answer stand in. */
export function resolvedBy(url: string): Resolved {
  const { data, error } = ask<Resolved>(url);
  const route = url.replace(/\?.*/, "");
  if (data || error) previous.set(route, data ?? {});
  const given = ["a", "b", "metric", "intervals"].filter(param).map((name) => [name, param(name)]);
  return data ?? { ...previous.get(route), ...Object.fromEntries(given), refused: error?.fields };
}

const metricOptions: Options = metricNames.map((name) => [name, metrics[name].label]);

export const metricControl = ({ metric }: Resolved) =>
  segments("Time", "metric", metricOptions, { chosen: metric ?? "" });

const groupings: Options = [
  ["none", "Everyone together"],
  ["browser,os", "Browser and OS"],
  // A version means nothing without its browser.
  ...dimensionNames.map(
    (name) => [name === "browser_version" ? `browser,${name}` : name, dimensions[name].label] as const,
  ),
];

/** `by` is what the page asks for. */
export const groupControl = (by: string) => menu("Group by", "by", groupings, { chosen: by });

export const armOptions = (): Options => choices()?.arms.map(({ id, label }) => [id, label]) ?? [];

/** Choosing the arm that is on the other side swaps the two. */
export function armControl(label: string, side: "a" | "b", now: Resolved) {
  const across = side === "a" ? "b" : "a";
  const options = armOptions();
  const other = now[across] ?? param(across);
  return menu(label, side, now[side] === null ? [["", "All others"], ...options] : options, {
    chosen: now[side] ?? "",
    pick: (id) => choose({ [side]: id, [across]: id === other ? now[side] : other }),
  });
}

export const pairControls = (now: Resolved) => [
  armControl("Baseline (A)", "a", now),
  html`<button @click=${() => choose({ a: now.b, b: now.a })}>Swap</button>`,
  armControl("Compared (B)", "b", now),
];

export const marginControl = ({ margin }: Resolved) =>
  numberField("Equivalent within (ms)", "margin", String(margin ?? ""));

const toleranceControl = ({ tolerance }: Resolved) =>
  numberField("Failures within (points)", "tolerance", String(tolerance ?? ""));

const intervalKinds: Options = [
  ["sequential", "Sequential"],
  ["fixed", "Fixed-sample"],
];

export const intervalsControl = ({ intervals }: Resolved) =>
  segments("Intervals", "intervals", intervalKinds, { chosen: intervals ?? "" });

const weightings: Options = [
  ["", "The study’s"],
  ["none", "None"],
];

/** It shows when there are weights to turn off, or on again. */
export const weightsControl = ({ weights, refused }: Resolved) =>
  weights || param("weights") || refused?.includes("weights")
    ? segments("Weights", "weights", weightings, { chosen: param("weights") === "none" ? "none" : "" })
    : nothing;

/** All that decides a verdict, besides the arms and the time. */
export const verdictControls = (now: Resolved) =>
  [marginControl, toleranceControl, intervalsControl, weightsControl].map((control) => control(now));
