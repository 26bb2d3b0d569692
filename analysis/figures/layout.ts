/** What every figure shares: its look and its heading. It can run in a browser. */
import type { TopLevelSpec } from "vega-lite";
import { escapeMarkup } from "../../common/text/tables.ts";
import { palette } from "../views/palette.ts";
import type { Grouped, View } from "../views/view.ts";
import { wrapped } from "./fit-text.ts";

export const themes = ["light", "dark", "print"] as const;
export type Theme = (typeof themes)[number];
export const scales = ["linear", "log"] as const;

export interface Look {
  /** "print" is greyscale, and sized in points for an 84 mm column. */
  theme?: Theme;
  /** The width to fill, in pixels, or in points for print. */
  width?: number;
  /** The scale of times. Differences can be zero or less, so "log" is linear for them within 1 ms of zero. */
  scale?: (typeof scales)[number];
  /** Leaves the heading to the page or paper around the figure. `wordsOf` gives it. */
  bare?: boolean;
}

const screen = { width: 1000, font: 12, step: 20, line: 1.5, gap: 28, minPlot: 230, maxPanels: 60 };
const styles = {
  light: { ...screen, paper: "#ffffff", ink: "#1c2128", muted: "#59636e", grid: "#e4e7eb", alarm: "#b3400b" },
  dark: { ...screen, paper: "#14181f", ink: "#e6edf3", muted: "#9ba7b4", grid: "#2b323c", alarm: "#ffa657" },
  print: {
    ...{ width: 238, font: 6.5, step: 9.5, line: 0.7, gap: 7, minPlot: 130, maxPanels: 12 },
    ...{ paper: "#ffffff", ink: "#000000", muted: "#333333", grid: "#dddddd", alarm: "#000000" },
  },
};

export function styleOf({ theme = "light", width = styles[theme].width, scale, bare = false }: Look) {
  const print = theme === "print";
  const padding = print ? 1 : width < 500 ? 4 : 12;
  return { ...styles[theme], print, width, padding, room: width - 2 * padding, log: scale === "log", bare };
}
export type Style = ReturnType<typeof styleOf>;

/** These three share their metrics. Files are drawn with a packaged Arimo. */
const FONT = "Arimo, Helvetica, Arial, sans-serif";
const BOLD = `"Arimo Bold", ${FONT}`;

export const colourOf = (view: View<unknown>, { suite }: Pick<Grouped, "suite">): string =>
  palette[view.arms.find(({ id }) => id === suite)?.colour ?? 0] as string;

export const distinct = <Item>(items: readonly Item[]): Item[] => [...new Set(items)];

export type Heading = Pick<View, "title" | "caption"> & { warnings?: readonly string[] };

/** All that a figure's heading says, whether it is drawn or not. */
export const wordsOf = ({ usermeta }: TopLevelSpec) => usermeta as Required<Heading> & { key: string };

/** Every saved SVG has the heading as its description too, so that a bare figure still has it. */
export const withDescription = (svg: string, { description = "" }: TopLevelSpec): string =>
  svg.replace(">", () => `><desc>${escapeMarkup(description)}</desc>`);

/** Puts the heading and the theme on a figure. `key` says how to read its marks. */
export function sheet(view: Heading, style: Style, key: string, body: object): TopLevelSpec {
  const { font, ink, muted, grid, line, padding, room: width } = style;
  const { title, caption, warnings = [] } = view;
  const notes = [...caption.split("\n"), key, ...warnings.map((text) => `Warning: ${text}`)].filter(Boolean);
  const labels = {
    labelColor: ink,
    labelFontSize: font,
    titleColor: muted,
    titleFontSize: font,
    titleFontWeight: "normal",
  };
  return {
    $schema: "https://vega.github.io/schema/vega-lite/v6.json",
    description: [title, ...notes].map((text) => text.replace(/(?<!\.)$/, ".")).join(" "),
    usermeta: { title, caption, key, warnings },
    background: style.paper,
    padding,
    ...(!style.bare && {
      title: {
        text: wrapped(title, width, font * 1.35),
        subtitle: notes.flatMap((text) => wrapped(text, width, font)),
      },
    }),
    ...body,
    config: {
      font: FONT,
      view: { stroke: null },
      title: {
        ...{
          font: BOLD,
          subtitleFont: FONT,
          anchor: "start",
          frame: "bounds",
          color: ink,
          fontSize: font * 1.25,
          offset: font,
        },
        ...{
          subtitleColor: muted,
          subtitleFontSize: font,
          subtitlePadding: font / 2,
          subtitleLineHeight: font * 1.3,
        },
      },
      axis: {
        ...labels,
        ...{
          gridColor: grid,
          gridWidth: line * 0.66,
          domain: false,
          // Vega aligns a grid with pixels, which in points puts it visibly off its values.
          ...(style.print && { translate: 0, tickRound: false }),
          ticks: false,
          labelPadding: font / 2,
          titlePadding: font / 3,
        },
      },
      axisQuantitative: { labelColor: muted },
      header: {
        ...labels,
        labelFont: BOLD,
        labelFontWeight: "bold",
        labelAnchor: "start",
        labelPadding: font / 3,
        title: null,
      },
      legend: {
        ...labels,
        orient: "top",
        title: null,
        labelLimit: width,
        offset: font,
        rowPadding: font / 4,
      },
      facet: { spacing: style.gap },
      text: { color: muted, fontSize: font * 0.92 },
      rule: { color: ink, strokeWidth: line },
    },
  } as unknown as TopLevelSpec;
}

/** A figure of words alone, such as the reason why there is nothing to draw. */
export function message(view: Heading, style: Style, texts: string[]): TopLevelSpec {
  const width = style.room;
  const lines = texts.flatMap((text) => [...wrapped(text, width, style.font), ""]).slice(0, -1);
  return sheet({ ...view, warnings: [] }, style, "", {
    width,
    height: Math.max(1, lines.length) * style.font * 1.3,
    data: { values: lines.map((text, index) => ({ text, y: index * style.font * 1.3 })) },
    mark: { type: "text", x: 0, align: "left", baseline: "top", color: style.ink, fontSize: style.font },
    encoding: { text: { field: "text" }, y: { field: "y", type: "quantitative", scale: null } },
  });
}

/** Vega rounds the step between ticks up, so asking for under four can leave an axis with a single number. */
export const ticksFor = (width: number, { font }: Style) => Math.max(4, Math.floor(width / (font * 5.5)));

/** The scale, title and ticks of an axis of times, or of differences between them. */
export function msAxis({ log }: Style, unit: string) {
  if (!log) return { unit, scale: { zero: false }, axis: {} };
  const ticks = [1, 10, 100, 1000, 10_000].flatMap((decade) => [decade, 2 * decade, 5 * decade]);
  const values = [...ticks.map((tick) => -tick).reverse(), 0, ...ticks];
  return {
    unit: `${unit}, log scale`,
    scale: { type: "symlog", nice: false, zero: false },
    // Vega would thin the values out to the usual count.
    axis: { values, tickCount: values.length, format: ",d", labelOverlap: "greedy" },
  };
}
