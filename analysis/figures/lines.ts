/** Figures with a line for each arm. Lines differ in their dashes too, so colour is never the only cue. */
import type { TopLevelSpec } from "vega-lite";
import { printable } from "../../common/text/tables.ts";
import type { Grouped, View } from "../views/view.ts";
import { inert, roomFor, wrapping } from "./fit-text.ts";
import { colourOf, type Style, sheet } from "./layout.ts";
import { type InPanel, panels } from "./panels.ts";
import { armOrder } from "./strips.ts";

const DASHES = [
  [1, 0],
  [5, 2],
  [1.2, 1.5],
  [6, 1.5, 1.2, 1.5],
  [2.5, 2.5],
  [10, 2],
  [5, 1.5, 1.2, 1.5, 1.2, 1.5],
];
const GREYS = ["#000000", "#8c8c8c"];

/** The fields that put a row on the line of that name. A legend's values are compiled to an expression. */
export const onLine = (name: string) => ({ series: inert(name), tone: inert(name) });

/** How each line looks, with one legend for its colour and its dashes. `colours` are for the screen. */
export function lineStyles(labels: string[], colours: string[], style: Style) {
  const domain = labels.map(inert);
  const { font } = style;
  const [room, symbol] = [style.room - font * 4.5, font * 4.2];
  const names = wrapping(domain, room - symbol, font);
  const legend = {
    ...names.labels,
    clipHeight: names.lines * (font + 2),
    columns: Math.max(1, Math.floor(room / (roomFor(labels, font) + symbol))),
    symbolType: "stroke",
    symbolSize: (font * 2.4) ** 2,
    symbolStrokeWidth: style.line * 1.3,
  };
  const byLabel = (range: unknown[]) => ({
    field: "series",
    type: "nominal",
    scale: { domain, range },
    legend,
  });
  const inks = domain.map((_, index) => (style.print ? GREYS[index % GREYS.length] : colours[index]));
  const dashes = domain.map((_, index) =>
    DASHES[index % DASHES.length]?.map((length) => length * style.line),
  );
  // Legends of one field are merged, and then one that is turned off would hide them all.
  const fill = { ...byLabel(inks), field: "tone", legend: null };
  return { stroke: byLabel(inks), strokeDash: byLabel(dashes), fill };
}

export function lines<Row extends Pick<Grouped, "suite" | "label"> & InPanel & { summary: string }>(
  view: View<unknown>,
  style: Style,
  figure: {
    key: string;
    /** A row with `dot` has a dot, and one that is `above` its scale has a triangle. */
    rows: Row[];
    x(width: number): object;
    y: object;
    /** Which rows can be pointed at. */
    pointed?: string;
    /** Layers beneath the lines, and the channel on which each panel has a scale of its own. */
    under: object[];
    own: "x" | "y";
  },
): TopLevelSpec {
  const domain = armOrder(view, figure.rows);
  const rows = figure.rows.map((row) => ({ ...row, ...onLine(row.label), summary: printable(row.summary) }));
  const axis = style.font * 4.5;
  const beside = figure.own === "y" ? { left: 0, right: axis } : { left: axis, right: style.font / 2 };
  const { width, omitted, grid } = panels(rows, style, beside);
  const colours = domain.map((label) => colourOf(view, rows.find((row) => row.label === label) as Row));
  const { fill, ...strokes } = lineStyles(domain, colours, style);
  return sheet(view, style, figure.key + omitted, {
    ...grid,
    spec: {
      width,
      height: Math.round(Math.min(width * 0.62, style.step * 16)),
      encoding: { x: figure.x(width), y: figure.y },
      layer: [
        ...figure.under,
        {
          // In a browser, a click on the legend singles an arm out.
          params: [{ name: "arm", select: { type: "point", fields: ["series"] }, bind: "legend" }],
          mark: { type: "line", strokeWidth: style.line * 1.15 },
          encoding: {
            ...strokes,
            opacity: { condition: { param: "arm", value: 1 }, value: 0.12 },
            description: { field: "label" },
          },
        },
        {
          mark: { type: "point", size: (style.font / 2) ** 2, stroke: null, aria: false },
          encoding: {
            fill,
            shape: { condition: { test: "datum.above", value: "triangle-up" }, value: "circle" },
            opacity: { condition: { test: "datum.dot || datum.above", value: 1 }, value: 0 },
            tooltip: { field: "summary" },
          },
          transform: [{ filter: figure.pointed ?? "true" }],
        },
      ],
    },
    resolve: { axis: { x: "independent" }, scale: { [figure.own]: "independent" } },
  });
}
