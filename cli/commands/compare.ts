import type { Command } from "commander";
import { addOutputOptions } from "../output-options.ts";
import { addQuestionOptions } from "../question-options.ts";
import { showViews } from "../show-view.ts";

export function register(program: Command) {
  const command = program
    .command("compare")
    .description("say whether arm B is slower or fails more than arm A, within impressions")
    .argument("[A]", "the baseline (default: that of the study's main comparison)")
    .argument("[B]", "the arm to compare with it (given only A, every other arm)");
  addOutputOptions(command);
  addQuestionOptions(command, "by", "between", "metric", "margin", "tolerance", "intervals", "weights");
  command.action((a?: string, b?: string) => {
    const plain = a && !b ? "differences" : "compare";
    return showViews(command, [command.opts().between ? "contrast" : plain], { a, b });
  });
}
