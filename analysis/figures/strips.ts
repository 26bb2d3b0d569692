/** The shape of most figures: one strip for each row, with its label and a note beside it or above it. */
import type { TopLevelSpec } from "vega-lite";
import { printable } from "../../common/text/tables.ts";
import type { View } from "../views/view.ts";
import { scaleEnds } from "./extremes.ts";
import { roomFor, wrapped } from "./fit-text.ts";
import { distinct, type Heading, type Style, sheet, ticksFor } from "./layout.ts";
import { type InPanel, panels } from "./panels.ts";

export interface Strip extends InPanel {
  label: string;
  note: string;
  /** Read out by screen readers, and shown under the pointer. */
  summary: string;
  alarm?: boolean;
}

export const x = (field: string) => ({ field, type: "quantitative" }) as const;
/** A field that holds the colour, opacity or shape itself. */
export const literal = (field: string) => ({ field, type: "nominal", scale: null, legend: null }) as const;

const NOTE_FONT = 0.92;
/** How far above the middle of a strip its text ends, in steps. */
const CLEAR = 0.38;
const described = { tooltip: { field: "summary" }, description: { field: "summary" } };
const noteColour = ({ alarm, muted }: Style) => ({
  color: { condition: { test: "datum.alarm", value: alarm }, value: muted },
});

/** Labels to the left of the plot, and notes to its right. */
function textBeside(rows: readonly Strip[], style: Style) {
  const { font } = style;
  const left = roomFor(distinct(rows.map(({ label }) => label)), font) + font / 2;
  const note = {
    mark: { type: "text", x: "width", dx: font / 2, align: "left" },
    encoding: { text: { field: "note" }, ...noteColour(style), ...described },
  };
  return {
    left,
    right: roomFor(distinct(rows.map(({ note }) => note)), font * NOTE_FONT) + font,
    height: 0,
    rows,
    axis: { title: null, gridDash: [1, 3], labelLimit: 0, minExtent: left, maxExtent: left },
    layers: [note],
  };
}

/** Each row's label and note on lines of their own, which leaves the plot the whole width. */
function textAbove(rows: readonly Strip[], style: Style) {
  const { font } = style;
  const [width, lineHeight] = [style.room - font, font * 1.2];
  const texts = rows.map((row) => {
    const [label, note] = [wrapped(row.label, width, font), wrapped(row.note, width, font * NOTE_FONT)];
    const shared = roomFor(label.slice(-1), font) + font + roomFor(note, font * NOTE_FONT) <= width;
    return { row, label: shared ? label : [...label, ...note.map(() => "")], note };
  });
  const lines = texts.reduce((most, { label }) => Math.max(most, label.length), 1);
  const padded = (own: string[]) => [...Array(lines - own.length).fill(""), ...own];
  const height = lines * lineHeight;
  const top = -CLEAR * style.step - height;
  const text = { type: "text", baseline: "top", dy: top + font * 0.2, lineHeight };
  return {
    ...{ left: 0, right: font, height },
    axis: { title: null, labels: false, gridDash: [1, 3], minExtent: 0, maxExtent: 0 },
    rows: texts.map(({ row, label, note }) => ({
      ...row,
      labelLines: padded(label),
      noteLines: padded(note),
    })),
    layers: [
      // Keeps the grid from running through the words.
      {
        mark: { type: "bar", size: height, yOffset: top + height / 2, color: style.paper, aria: false },
        encoding: { x: { value: -1 }, x2: { value: width + 1 } },
      },
      {
        mark: { ...text, x: 0, align: "left", color: style.ink, fontSize: font, aria: false },
        encoding: { text: { field: "labelLines" } },
      },
      {
        mark: { ...text, x: "width", align: "right" },
        encoding: { text: { field: "noteLines" }, ...noteColour(style), ...described },
      },
    ],
  };
}

/** Arrows where `fitted` moved a value to the edge of the scale. */
const arrows = ({ step, ink }: Style) =>
  [
    ["below", "from", "triangle-left"],
    ["above", "to", "triangle-right"],
  ].map(([flag, end, shape]) => ({
    mark: { type: "point", shape, size: (step * 0.55) ** 2, fill: ink, stroke: null, aria: false },
    encoding: { x: x(end as string), opacity: { condition: { test: `datum.${flag}`, value: 1 }, value: 0 } },
  }));

export function strips<Row extends Strip>(
  view: Heading,
  style: Style,
  figure: {
    key: string;
    /** Rows that went through `fitted` keep the scales that it gave them. */
    rows: (Row & { from?: number; below?: boolean; above?: boolean })[];
    /** The title of the x axis, and more for the axis and its scale. */
    unit: string;
    axis?: object;
    scale?: object;
    layers: object[];
    /** The order of labels, where the rows' own will not do. */
    order?: string[];
    /** Each panel has its own labels and scale, and they are stacked. */
    separate?: boolean;
  },
): TopLevelSpec {
  const { unit, layers, separate } = figure;
  const rows = figure.rows.map((row) => ({ ...row, summary: printable(row.summary) }));
  const isFitted = rows.some(({ from }) => from !== undefined);
  const beside = textBeside(rows, style);
  const plot = style.room - beside.left - beside.right;
  const text = plot >= Math.min(0.55 * style.width, 1.3 * style.minPlot) ? beside : textAbove(rows, style);
  // Text above its strip names only the rows that a panel has.
  const ownLabels = separate || text !== beside;
  const { width, omitted, grid } = panels(text.rows, style, {
    ...text,
    maxPanels: separate ? Infinity : undefined,
    maxColumns: ownLabels ? 1 : 3,
  });
  const step = style.step + text.height * 1.1;
  const y = {
    field: "label",
    type: "nominal",
    sort: null,
    scale: {
      ...(!ownLabels && { domain: figure.order ?? distinct(rows.map(({ label }) => label)) }),
      // Each strip lies at the foot of its step, under its text.
      ...{
        type: "band",
        paddingInner: 0,
        paddingOuter: Math.max(0, CLEAR * style.step + text.height - step / 2) / step / 2,
        align: 1,
      },
    },
    axis: { ...text.axis, grid: !separate },
  };
  // Vega-Lite sizes a panel by its own labels only where panels are rows.
  const stacked = { ...grid.facet, header: { ...grid.facet.header, labelOrient: "top", labelAngle: 0 } };
  const axis = {
    title: wrapped(unit, width, style.font),
    grid: true,
    tickCount: ticksFor(width, style),
    labelFlush: true,
    ...figure.axis,
  };
  const cut = rows.some(({ below, above }) => below || above)
    ? " An arrow marks what runs off the scale."
    : "";
  return sheet(view, style, figure.key + cut + omitted, {
    ...(ownLabels ? { data: grid.data, facet: { row: stacked } } : grid),
    spec: {
      width,
      height: { step },
      encoding: { y },
      layer: [
        {
          encoding: { x: { type: "quantitative", axis, scale: figure.scale }, tooltip: described.tooltip },
          layer: isFitted ? [...scaleEnds("x"), ...layers, ...arrows(style)] : layers,
        },
        ...text.layers,
      ],
    },
    resolve: {
      axis: { x: "independent" },
      scale: { x: separate || isFitted ? "independent" : "shared", y: ownLabels ? "independent" : "shared" },
    },
  });
}

/** The labels of rows about arms: in the arms' order, with cold probes last. */
export function armOrder(
  view: View<unknown>,
  rows: { suite: string; label: string; cold?: boolean }[],
): string[] {
  const place = ({ suite, cold }: (typeof rows)[number]) =>
    view.arms.findIndex(({ id }) => id === suite) + (cold ? view.arms.length : 0);
  return distinct([...rows].sort((first, second) => place(first) - place(second)).map(({ label }) => label));
}
