/** The options that say where a result goes, in which format and with which look. */
import { extname } from "node:path";
import { type Command, Option } from "commander";
import { type Look, scales, themes } from "../analysis/figures/layout.ts";
import { type Format, formats } from "../analysis/views/view.ts";
import { wholeFrom } from "./options.ts";

/** `formatOf` reads it. */
export const formatOrEndingOption = (choices: readonly string[]) =>
  new Option("--format <format>", "how to write the result (default: by --out, or table)").choices(choices);

export function addFileOptions(command: Command, choices: readonly string[]): Command {
  return command
    .addOption(formatOrEndingOption(choices))
    .option("--out <file>", "write to a file")
    .addOption(
      new Option("--theme <theme>", "a figure's look; print is greyscale, 84 mm wide").choices(themes),
    )
    .option("--width <size>", "a figure's width, in pixels, or points for print", wholeFrom(200, 4000))
    .option("--bare", "leave a figure's title and caption out, and print them, as for LaTeX");
}

export const addOutputOptions = (command: Command): Command =>
  addFileOptions(command, formats).addOption(
    new Option("--scale <scale>", "a figure's scale of times (default: linear)").choices(scales),
  );

export function lookOf(command: Command): Look {
  const { theme, width, scale, bare } = command.opts();
  return { theme, width, scale, bare };
}

const endings = new Map<string, Format>([
  ...formats.map((name) => [name, name] as const),
  ["", "table"],
  ["txt", "table"],
  ["htm", "html"],
]);

export function formatOfFile(file: string, allowed: readonly string[] = formats): Format {
  const ending = extname(file).slice(1).toLowerCase();
  const format = endings.get(ending);
  if (format && allowed.includes(format)) return format;
  const known = formats.flatMap((name) =>
    allowed.includes(name) ? `.${name === "table" ? "txt" : name}` : [],
  );
  throw new Error(`This command writes no .${ending} files. End the name with one of: ${known.join(", ")}.`);
}

export function formatOf(command: Command): Format {
  const { format, out = "" } = command.opts();
  const allowed = command.options.find((option) => option.name() === "format")?.argChoices;
  const chosen: Format = format ?? formatOfFile(out, allowed);
  if (["png", "pdf", "parquet"].includes(chosen) && !out && process.stdout.isTTY) {
    throw new Error(`A terminal cannot show ${chosen.toUpperCase()}. Add --out FILE.`);
  }
  return chosen;
}
