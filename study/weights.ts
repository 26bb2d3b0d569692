/** A population to reweight results to: the share of each combination of some dimensions' values. */
import { basename } from "node:path";
import { UnreadableFile } from "../common/sheet/cells.ts";
import { type Column, openSheet } from "../common/sheet/sheet.ts";
import { type CellReader, readNumber } from "../common/sheet/spelling.ts";
import { printable } from "../common/text/tables.ts";
import { count } from "../common/text/wording.ts";
import { type Dimension, dimensionNames } from "./record/dimensions.ts";

/** Plain JSON, so that a study's revision can hold it after the file has gone. */
export interface Weights {
  /** The file's name, without its folder. */
  name: string;
  dimensions: Dimension[];
  /** Values are in lower case, and empty for "unknown". The weights add up to 1. */
  rows: { values: string[]; weight: number }[];
}

const MAX_ROWS = 10_000;

interface Weight {
  weight: number;
  isPercent: boolean;
}

const readWeight: CellReader<Weight> = (text, spelling) => {
  const weight = readNumber(text.replace(/\s*%$/, ""), spelling);
  if (weight === null || weight < 0 || !Number.isFinite(weight))
    throw new Error("is not a number of 0 or more.");
  return { weight, isPercent: text.endsWith("%") };
};

const word: Column<string> = { read: (text) => text.normalize().toLowerCase(), optional: true };
const columns = {
  ...(Object.fromEntries(dimensionNames.map((name) => [name, word])) as Record<Dimension, typeof word>),
  weight: { read: readWeight },
};

/** Reads a table with a `weight` column, and one for each dimension. Other columns are ignored. */
export async function readWeights(file: string): Promise<Weights> {
  const refusal = (cause: string) => new UnreadableFile(`${file}: ${printable(cause)}`);
  const sheet = await openSheet(file, columns);
  const lines: (Weight & { line: number; cells: Record<string, string> })[] = [];
  for await (const { batch } of sheet.batches()) {
    if (lines.length + batch.line.length > MAX_ROWS)
      throw refusal(`there are over ${count(MAX_ROWS)} rows. Weight by fewer dimensions.`);
    for (const [row, line] of batch.line.entries()) {
      const cells = Object.fromEntries(dimensionNames.map((name) => [name, batch[name][row] as string]));
      lines.push({ line, ...(batch.weight[row] as Weight), cells });
    }
  }
  const total = lines.reduce((sum, { weight }) => sum + weight, 0);
  if (!(total > 0 && Number.isFinite(total))) throw refusal("the weights must add up to a number above 0.");
  // Beside 60%, a bare 0.5 may be a half or half a per cent.
  const bare = lines.find(({ weight, isPercent }) => weight > 0 && !isPercent);
  if (bare && lines.some(({ weight, isPercent }) => weight > 0 && isPercent))
    throw refusal(
      `${sheet.unit} ${bare.line}: the weight has no % sign, but others do. Write them all alike.`,
    );
  const dimensions = dimensionNames.filter((name) => lines.some(({ cells }) => cells[name]));
  if (dimensions.length === 0)
    throw refusal(`no column says whom a weight is for. Add one of: ${dimensionNames.join(", ")}.`);
  if (dimensions.includes("browser_version") && !dimensions.includes("browser"))
    throw refusal("browsers share version numbers. Add a browser column.");

  const seen = new Map<string, number>();
  const rows = lines.map(({ line, weight, cells }) => {
    const place = `${sheet.unit} ${line}`;
    // A row of totals, or a merged cell, would otherwise become a group that nobody is in.
    const blank = dimensions.find((name) => !cells[name]);
    if (blank) throw refusal(`${place}: ${blank} is empty. Fill it in, write "unknown", or remove the row.`);
    const values = dimensions.map((name) => (cells[name] === "unknown" ? "" : (cells[name] as string)));
    if (values.some((value) => /^(grand )?total$|^sum$/.test(value)))
      throw refusal(`${place} is a total. Remove it.`);
    if (cells.country && !/^([a-z]{2}|unknown)$/.test(cells.country))
      throw refusal(`${place}: write the country as its two-letter code, such as DE.`);
    const earlier = seen.get(JSON.stringify(values));
    if (earlier)
      throw refusal(
        `${place} has the same ${dimensions.join(" and ")} as ${sheet.unit} ${earlier}. Keep one.`,
      );
    seen.set(JSON.stringify(values), line);
    return { values, weight: weight / total };
  });
  return { name: printable(basename(file)), dimensions, rows };
}
