import { Argument, type Command } from "commander";
import { type ViewName, viewNames, viewSummaries } from "../../analysis/views/view.ts";
import { addOutputOptions, formatOf } from "../output-options.ts";
import { addQuestionOptions } from "../question-options.ts";
import { showViews } from "../show-view.ts";

/** The others have commands of their own. */
const reported = viewNames.filter((name) => !["compare", "contrast", "budget"].includes(name));
const WHOLE_REPORT: ViewName[] = [
  "percentiles",
  "differences",
  "curve",
  "round-trips",
  "first-contact",
  "cdf",
  "support",
  "over-time",
  "quality",
  "funnel",
];

export function register(program: Command) {
  const command = program
    .command("report")
    .description("show percentiles of handshake time, or another view of the measurements")
    .addArgument(
      new Argument("[view]", "what to show (default: percentiles, or the main views as HTML)").choices(
        reported,
      ),
    )
    .addHelpText(
      "after",
      `\nViews:\n${reported.map((name) => `  ${name.padEnd(15)}${viewSummaries[name]}`).join("\n")}`,
    );
  addQuestionOptions(
    addOutputOptions(command),
    "by",
    "metric",
    "a",
    "b",
    "margin",
    "tolerance",
    "intervals",
    "weights",
    "every",
    "x",
    "percentile",
  ).action((view?: ViewName) =>
    showViews(command, view ? [view] : formatOf(command) === "html" ? WHOLE_REPORT : ["percentiles"]),
  );
}
