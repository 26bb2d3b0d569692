import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { amountWanted, readAmount, readWhole, type Units, wholeWanted } from "../common/text/numbers.ts";
import type { Store } from "../store/store.ts";
import type { Study } from "../study/study.ts";

export const dataFolder = (command: Command): string => resolve(command.optsWithGlobals().data);

/** Runs `work` with the command's store open. */
export async function withStore<T>(command: Command, work: (store: Store) => Promise<T>): Promise<T> {
  const { openStore } = await import("../store/open.ts");
  const store = await openStore(dataFolder(command));
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

export const studyOption = () =>
  new Option(
    "--study <name|file>",
    "a study file or preset (default: study.yaml in the data folder, or the default preset)",
  );

/** What `--study` names, with its default. */
export function studyPath(command: Command): string {
  const usual = join(dataFolder(command), "study.yaml");
  return command.opts().study ?? (existsSync(usual) ? usual : "default");
}

export async function chosenStudy(command: Command): Promise<Study> {
  const { loadStudy } = await import("../study/file/load.ts");
  return loadStudy(studyPath(command));
}

export const formatOption = (...formats: [string, ...string[]]) =>
  new Option("--format <format>", "how to write the result").choices(formats).default(formats[0]);

const within =
  (min: number, max: number, read: (text: string) => number, wanted: string) => (text: string) => {
    const value = read(text);
    if (value >= min && value <= max) return value;
    throw new InvalidArgumentError(`Give ${wanted}.`);
  };

export const numberFrom = (min: number, max: number, units?: Units) =>
  within(min, max, (text) => readAmount(text, units), amountWanted(min, max));

export const wholeFrom = (min: number, max: number) => within(min, max, readWhole, wholeWanted(min, max));

/** Parses an option that may be given several times. */
export const repeated = (text: string, earlier: string[] = []) => [...earlier, text];

/** Parses a comma-separated list, of `choices` if they are given. */
export const listOf =
  <T extends string>(choices?: readonly T[]) =>
  (text: string): T[] => {
    const words = text.split(",").map((word) => word.trim());
    if (!words.some(Boolean)) throw new InvalidArgumentError("Give at least one.");
    return [...new Set(words.filter(Boolean).map((word) => (choices ? choice(word, choices) : (word as T))))];
  };

function choice<T extends string>(word: string, choices: readonly T[]): T {
  const match = choices.find((candidate) => candidate.toLowerCase() === word.toLowerCase());
  if (match) return match;
  throw new InvalidArgumentError(`"${word}" is not one of: ${choices.join(", ")}.`);
}
