/** Percentiles as lines: against each other, and over time. */
import type { TopLevelSpec } from "vega-lite";
import { DAY_MS, HOUR_MS } from "../../common/durations.ts";
import { groupBy } from "../../common/group-by.ts";
import { count } from "../../common/text/wording.ts";
import type { CdfRow, OverTimeRow } from "../views/percentiles.ts";
import type { View } from "../views/view.ts";
import { fitted, scaleEnds, unusual } from "./extremes.ts";
import { distinct, msAxis, type Style, ticksFor } from "./layout.ts";
import { lines } from "./lines.ts";

export function cdfPlot(view: View<CdfRow>, style: Style): TopLevelSpec {
  const oddness = unusual(view.rows, ({ ms }) => ms);
  const rows = view.rows.map((row) => {
    const { suite, group, label, percentile, ms, n } = row;
    return {
      ...{ suite, group, label, percentile, ms, n },
      interest: percentile === 50 ? oddness(row) : 0,
      summary: `${suite}: ${percentile}% within ${ms} ms, n = ${count(n)}`,
    };
  });
  const { unit, scale, axis } = msAxis(style, "ms");
  return lines(view, style, {
    key: "Percentiles 1 to 99, without cold probes.",
    rows: fitted(rows, { values: ["ms"] }).filter(({ above }) => !above),
    x: (width) => ({
      ...{ field: "ms", type: "quantitative", title: unit, scale },
      axis: { tickCount: ticksFor(width, style), ...axis },
    }),
    y: {
      ...{ field: "percentile", type: "quantitative", title: "Probes (%)" },
      scale: { domain: [0, 100] },
      axis: { values: [0, 25, 50, 75, 100] },
    },
    // A cumulative curve is smooth enough to be pointed at in fewer places.
    pointed: "datum.percentile % 5 == 0",
    under: scaleEnds("x"),
    own: "x",
  });
}

/** Breaks each line where a step has no data, and puts a dot on a value that is then left alone. */
function withGaps<Row extends { group: string; label: string; time: number }>(rows: Row[], step: number) {
  const few = distinct(rows.map(({ time }) => time)).length <= 14;
  return groupBy(rows, ({ group, label }) => ({ group, label })).flatMap(({ items }) => {
    const times = new Set(items.map(({ time }) => time));
    const last = items.reduce((latest, { time }) => Math.max(latest, time), 0);
    return items.flatMap((row) => {
      const [before, after] = [times.has(row.time - step), times.has(row.time + step)];
      const gap = after || row.time === last ? [] : [{ ...row, time: row.time + step, ms: null }];
      return [{ ...row, dot: few || !(before || after) }, ...gap];
    });
  });
}

/** Ticks at even steps from the first time, however unevenly the data lies. */
function timeAxis(times: readonly number[], step: number, width: number, { font }: Style) {
  const [first = 0, last = 0] = [times[0], times.at(-1)];
  const years = distinct([first, last].map((time) => new Date(time).getUTCFullYear()));
  const hourly = step < DAY_MS && last - first < 7 * DAY_MS;
  const format = `%-d %b${years.length > 1 ? " %Y" : ""}${hourly ? " %H:%M" : ""}`;
  const ticks = Math.max(2, Math.floor(width / (font * (format.length - 1) * 0.95)));
  const stride = Math.max(1, Math.floor((last - first) / step / (ticks - 1))) * step;
  const values = Array.from({ length: Math.floor((last - first) / stride) + 1 }, (_, index) =>
    new Date(first + index * stride).toISOString(),
  );
  return {
    ...{ field: "time", type: "temporal", title: years.length > 1 ? "UTC" : `${years[0]}, UTC` },
    scale: { type: "utc", padding: font },
    axis: { values, format, labelOverlap: true, labelFlush: font * 2 },
  };
}

export function timePlot(view: View<OverTimeRow>, style: Style): TopLevelSpec {
  const several = distinct(view.rows.map(({ group }) => group)).length > 1;
  const levels = several ? (["p50"] as const) : (["p10", "p50", "p90"] as const);
  const names = { p10: "10th percentile", p50: "Median", p90: "90th percentile" };
  const oddness = unusual(view.rows, ({ p50 }) => p50);
  const rows = levels.flatMap((level) =>
    view.rows.map((row) => ({
      ...{ suite: row.suite, label: row.label, n: row.n, time: Date.parse(row.time), ms: row[level] },
      group: several ? row.group : row.group === "Everyone" ? names[level] : `${row.group}: ${names[level]}`,
      interest: oddness(row),
      summary: `${row.suite}, ${row.time}: p10 ${row.p10}, median ${row.p50}, p90 ${row.p90} ms, n = ${count(row.n)}`,
    })),
  );
  const times = distinct(rows.map(({ time }) => time)).sort((first, second) => first - second);
  const step = view.rows[0]?.time.includes("T") ? HOUR_MS : DAY_MS;
  const { unit, scale, axis } = msAxis(style, "ms");
  const held = fitted(rows, { values: ["ms"], including: style.log ? [] : [0] });
  const cut = held.some(({ above }) => above) ? " A triangle marks a value that is off the scale." : "";
  return lines(view, style, {
    key: `${several ? "Medians" : "Percentiles"}, without cold probes. A line breaks where there is no data.${cut}`,
    rows: withGaps(held, step),
    x: (width) => timeAxis(times, step, width, style),
    y: { field: "ms", type: "quantitative", title: unit, scale, axis: { tickCount: 5, ...axis } },
    under: scaleEnds("y"),
    own: "y",
  });
}
