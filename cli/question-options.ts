/** The filters that every command which reads measurements shares. */

import { type Command, Option } from "commander";
import type { Question } from "../analysis/question/question.ts";
import {
  type QuestionField,
  questionFields,
  readQuestion,
  selectionFields,
} from "../analysis/question/text.ts";
import { flagOf } from "../common/text/wording.ts";
import { repeated } from "./options.ts";

function optionOf(name: QuestionField): Option {
  const { value, help } = questionFields[name];
  const option = new Option(`${flagOf(name === "a" ? "baseline" : name)} <${value}>`, help);
  return value === "list" ? option.argParser(repeated) : option;
}

/** Adds every filter, and the other fields named. */
export function addQuestionOptions(command: Command, ...others: QuestionField[]): Command {
  for (const name of others) command.addOption(optionOf(name));
  for (const name of Object.keys(selectionFields) as QuestionField[]) {
    command.addOption(optionOf(name).helpGroup("Filters:"));
  }
  return command;
}

export async function questionOf(command: Command): Promise<Question> {
  const names = Object.keys(questionFields) as QuestionField[];
  const given = Object.fromEntries(
    names.map((name) => [name, command.getOptionValue(optionOf(name).attributeName())]),
  );
  if (given.weights === undefined || /^(none|study)$/i.test(given.weights)) return readQuestion(given);
  // Only the command line may name a file of weights.
  const { weights: file, ...others } = given;
  const { readWeights } = await import("../study/weights.ts");
  return { ...readQuestion(others), weights: await readWeights(file) };
}
