import type { Command } from "commander";
import { addOutputOptions } from "../output-options.ts";
import { addQuestionOptions } from "../question-options.ts";
import { showViews } from "../show-view.ts";

export function register(program: Command) {
  const command = program
    .command("budget")
    .description("estimate the impressions and money needed to detect a difference, or rare breakage")
    .argument("[A]", "the baseline (default: that of the study's main comparison)")
    .argument("[B]", "the arm to compare with it");
  addQuestionOptions(
    command,
    "difference",
    "billed",
    "cpm",
    "spend",
    "spread",
    "yield",
    "power",
    "by",
    "metric",
    "intervals",
    "weights",
  );
  addOutputOptions(command).action((a?: string, b?: string) => showViews(command, ["budget"], { a, b }));
}
