/** Cost against a number: a panel each for ms, per cent and failures, above one axis. */
import type { TopLevelSpec } from "vega-lite";
import { printable } from "../../common/text/tables.ts";
import { count, ordinal, percent, signed } from "../../common/text/wording.ts";
import { curveNumbers } from "../question/curve-numbers.ts";
import type { CurveRow } from "../views/curve.ts";
import { palette } from "../views/palette.ts";
import type { View } from "../views/view.ts";
import { fitted, scaleEnds } from "./extremes.ts";
import { distinct, msAxis, type Style, sheet } from "./layout.ts";
import { lineStyles, onLine } from "./lines.ts";
import { worthDrawing } from "./panels.ts";

const SHAPES = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"];
/** More lines than this cannot be told apart. */
const MAX_LINES = { print: 7, screen: palette.length };
/** A caption has room for this many cliffs. */
const MAX_SENTENCES = 6;

type Estimate = (number | null | undefined)[];
const panelsOf = (style: Style) => [
  {
    ...msAxis(style, "Cost (ms)"),
    height: 0.42,
    of: (row: CurveRow): Estimate => [row.cost_ms, row.cost_ms_low, row.cost_ms_high],
  },
  {
    ...{ unit: "Cost (%)", scale: {}, axis: {}, height: 0.3 },
    of: (row: CurveRow): Estimate => [row.cost_percent, row.cost_percent_low, row.cost_percent_high],
  },
  {
    ...{ unit: "Failed (%)", scale: {}, axis: {}, height: 0.22 },
    of: (row: CurveRow): Estimate =>
      [row.failure_rate, row.failure_low, row.failure_high].map((share) => share && 100 * share),
  },
];

function summaryOf(row: CurveRow): string {
  const cost = typeof row.cost_ms === "number" ? `${signed(row.cost_ms)} ms` : "no cost known";
  const failed = typeof row.failure_rate === "number" ? `, ${percent(row.failure_rate)} failed` : "";
  return printable(
    `${row.line}, ${row.x} ${curveNumbers[row.x_name].unit}: ${cost}${failed}, n = ${count(row.n)}`,
  );
}

function keyOf(rows: CurveRow[]): string {
  const [{ percentile }] = rows as [CurveRow];
  const sizes = distinct(rows.flatMap(({ n }) => n || [])).sort((first, second) => first - second);
  const cliffs = rows.flatMap(({ sentence }) => sentence || []);
  return [
    percentile === 50
      ? "The median cost within impressions"
      : `The cost at the ${ordinal(percentile)} percentile`,
    `${
      sizes.length > 0
        ? `, from ${distinct([sizes[0], sizes.at(-1)])
            .map((n) => count(n ?? 0))
            .join(" to ")} impressions a point`
        : ""
    }.`,
    rows.some((row) => row.suite !== row.baseline && typeof row.cost_ms_low === "number")
      ? " Bands are 95% intervals."
      : " That is too few for intervals.",
    rows.every((row) => row.failure_rate === 0) ? " No probe failed." : "",
    ...cliffs.slice(0, MAX_SENTENCES).map((sentence) => ` ${sentence}`),
    cliffs.length > MAX_SENTENCES ? " The table has more cliffs." : "",
  ].join("");
}

export function curvePlot(view: View<CurveRow>, style: Style): TopLevelSpec {
  const { font } = style;
  const { rows, omitted } = worthDrawing(
    view.rows.map((row) => ({ ...row, group: row.line, interest: Math.abs(row.cost_ms ?? 0) })),
    MAX_LINES[style.print ? "print" : "screen"],
  );
  const names = distinct(rows.map(({ line }) => line));
  const { fill, stroke, strokeDash } = lineStyles(names, palette, style);
  const legend = names.length > 1 || names[0] !== "Everyone" ? stroke.legend : null;
  const { label, unit } = curveNumbers[(rows[0] as CurveRow).x_name];
  const left = font * 4.4;
  const width = style.room - left - font;
  const failed = rows.some((row) => row.failure_rate);
  const panels = panelsOf(style).slice(0, failed ? 3 : 2);
  const xs = distinct(rows.map(({ x }) => x));
  const domain = [Math.min(...xs), Math.max(...xs)];

  const drawn = panels.map((panel, place) => {
    const isLast = place === panels.length - 1;
    // Every point counts alike in setting the scale, so that only bands are ever cut off.
    const points = rows.map((row) => {
      const [value = null, low = null, high = null] = panel.of(row);
      return {
        group: "",
        label: row.line,
        ...onLine(row.line),
        n: 1,
        x: row.x,
        value,
        low,
        high,
        summary: summaryOf(row),
      };
    });
    const y = (field: string) => ({ field, type: "quantitative" });
    const shapes = names.map((_, index) => SHAPES[index % SHAPES.length]);
    return {
      width,
      height: Math.round(Math.min(width, style.step * 30) * panel.height),
      data: {
        values: fitted(points, {
          values: ["value"],
          ends: ["low", "high"],
          including: [0],
        }),
      },
      encoding: {
        x: {
          ...{ field: "x", type: "quantitative", title: isLast ? `${label} (${unit})` : null },
          scale: { domain, nice: false, zero: false, padding: font },
          axis: { labels: isLast, tickCount: Math.min(10, Math.floor(width / (font * 5))), format: ",~f" },
        },
        y: {
          ...{ type: "quantitative", title: panel.unit, scale: panel.scale },
          axis: { tickCount: 4, format: ",~f", minExtent: left - font * 1.5, ...panel.axis },
        },
      },
      layer: [
        ...scaleEnds("y"),
        {
          mark: { type: "area", opacity: style.print ? 0.14 : 0.18, aria: false },
          encoding: { y: y("low"), y2: { field: "high" }, fill },
        },
        {
          mark: { type: "line", strokeWidth: style.line * 1.15 },
          encoding: {
            y: y("value"),
            stroke: { ...stroke, legend },
            strokeDash: { ...strokeDash, legend },
            description: { field: "label" },
          },
        },
        {
          mark: { type: "point", size: (font * 0.52) ** 2, stroke: null, opacity: 1 },
          encoding: {
            ...{ y: y("value"), fill, tooltip: { field: "summary" }, description: { field: "summary" } },
            shape: { ...fill, scale: { ...fill.scale, range: shapes } },
          },
        },
      ],
    };
  });
  return sheet(view, style, keyOf(rows) + omitted.replace("groups", "lines"), {
    vconcat: drawn,
    spacing: font * 1.2,
    resolve: { scale: { strokeDash: "shared", shape: "shared" }, legend: { strokeDash: "shared" } },
  });
}
