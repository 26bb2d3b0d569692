/** The output options of `throughput`, `model fit` and `survey report`, whose results are rows or one figure. */
import type { Command } from "commander";
import type { TopLevelSpec } from "vega-lite";
import type { Look } from "../analysis/figures/layout.ts";
import { type RowFormat, toJson } from "../common/text/tables.ts";
import { addFileOptions, formatOf, lookOf } from "./output-options.ts";
import { writeResult } from "./print.ts";

const rowFormats: RowFormat[] = ["table", "json", "csv"];
const figureFormats = ["svg", "png", "pdf", "vega-lite"] as const;
type FigureFormat = (typeof figureFormats)[number];

export function addFigureOutput(command: Command): Command {
  return addFileOptions(command, [...rowFormats, ...figureFormats]);
}

/** Call it before any long work, which a refusal would waste. */
export const outputFormat = (command: Command) => formatOf(command) as RowFormat | FigureFormat;

export const isRowFormat = (format: string): format is RowFormat =>
  rowFormats.some((each) => each === format);

export async function writeFigure(command: Command, draw: (look: Look) => TopLevelSpec): Promise<void> {
  const [{ out }, format] = [command.opts(), outputFormat(command) as FigureFormat];
  const look = lookOf(command);
  const spec = draw(look);
  if (format === "vega-lite") return writeResult(toJson(spec), out);
  const { drawAs } = await import("../analysis/output/formats.ts");
  await writeResult(await drawAs(spec, format, look), out);
  if (look.bare) console.error(spec.description);
}
