/** Reads a question from text: the flags of a command, or the query of a URL. */

import { amountWanted, readAmount, readWhole, wholeWanted } from "../../common/text/numbers.ts";
import { dimensionNames, dimensions, rttBands } from "../../study/record/dimensions.ts";
import { DEFAULT_METRIC, metricNames } from "../../study/record/metrics.ts";
import { sources } from "../../study/rows.ts";
import { curveXs } from "./curve-numbers.ts";
import {
  inclusions,
  intervalKinds,
  type Question,
  QuestionError,
  type Selection,
  strata,
} from "./question.ts";

interface Field {
  /** Names the value in help. */
  value: string;
  help: string;
  read(text: string): unknown;
}

const plain = (word: string) => word.trim().toLowerCase().replaceAll("_", "-");

/** The values of a list. One that holds a comma is in double quotes, as in CSV. */
export function readList(text: string): string[] {
  const values = [...text.matchAll(/\s*"((?:[^"]|"")*)"\s*(?=,|$)|[^,]+/g)].map(
    ([value, quoted]) => quoted?.replaceAll('""', '"') ?? value.trim(),
  );
  return [...new Set(values)].filter(Boolean);
}

export const writeList = (values: readonly string[]): string =>
  values.map((value) => (/[,"]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value)).join();

export function oneOf<Choice extends string>(choices: readonly Choice[], word: string): Choice {
  const match = choices.find((choice) => plain(choice) === plain(word));
  if (match) return match;
  throw new QuestionError(`"${word}" is not one of: ${choices.join(", ")}.`);
}

/** A list of `choices`, where `shorthand` is a word that stands for a list. */
const someOf =
  (choices: readonly string[], shorthand: Record<string, readonly string[]> = {}) =>
  (text: string) => {
    const chosen = readList(text).map((word) => oneOf([...choices, ...Object.keys(shorthand)], word));
    return [...new Set(chosen.flatMap((word) => shorthand[word] ?? word))];
  };

function day(text: string): string {
  const [, year, month, date] = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/.exec(text.trim()) ?? [];
  const iso = `${year}-${month?.padStart(2, "0")}-${date?.padStart(2, "0")}`;
  if (new Date(iso).toJSON()?.startsWith(iso)) return iso;
  throw new QuestionError(`"${text}" is not a day. Write it as YYYY-MM-DD.`);
}

export const amount =
  (min: number, max: number, read = readAmount, wanted = amountWanted) =>
  (text: string) => {
    const value = read(text);
    if (value >= min && value <= max) return value;
    throw new QuestionError(`"${text}" is not ${wanted(min, max)}.`);
  };

function between(text: string): Question["between"] {
  const [, name = "", list = ""] = /^([^:=]*)[:=](.*)$/s.exec(text) ?? [];
  const [first, second, ...more] = readList(list);
  if (!first || !second || more.length > 0 || first.toLowerCase() === second.toLowerCase())
    throw new QuestionError("Name a dimension and two of its values, as in device:mobile,desktop.");
  return { dimension: oneOf(dimensionNames, name), values: [first, second] };
}

function weights(text: string): Question["weights"] {
  if (plain(text) === "none") return "none";
  if (plain(text) === "study") return undefined;
  throw new QuestionError('Here this is "study" or "none". Only the command line reads a file of weights.');
}

const filter = (what: string): Field => ({ value: "list", help: `keep only these: ${what}`, read: readList });

export const selectionFields = {
  source: {
    value: "source",
    help: `${sources.join(", ")}; needed if the store holds several`,
    read: (text) => oneOf(sources, text),
  },
  from: { value: "day", help: "the first day, as YYYY-MM-DD in UTC", read: day },
  to: { value: "day", help: "the last day", read: day },
  ...(Object.fromEntries(dimensionNames.map((name) => [name, filter(dimensions[name].label)])) as Record<
    keyof typeof dimensions,
    Field
  >),
  browser_version: filter('versions, such as "Chrome 120"'),
  rtt_band: { ...filter(`round trips of ${rttBands.join(", ")} ms`), read: someOf([...rttBands, "unknown"]) },
  day: { ...filter("days"), read: (text) => readList(text).map(day) },
  suite: filter("arms"),
  include: {
    value: "list",
    help: `count what is left out by default: ${inclusions.join(", ")}, or all`,
    read: someOf(inclusions, { all: inclusions }),
  },
  pool: {
    value: "list",
    help: `merge what is reported apart by default: ${strata.join(", ")}, or all`,
    read: someOf(strata, { all: strata }),
  },
} satisfies Record<keyof Selection, Field>;

export const questionFields = {
  ...selectionFields,
  by: {
    value: "list",
    help: `group by ${dimensionNames.join(", ")}, or none`,
    read: someOf(dimensionNames, { none: [] }),
  },
  metric: {
    value: "metric",
    help: `${metricNames.join(", ")} (default: ${DEFAULT_METRIC}, or first_byte for arms that differ in transport or session)`,
    read: (text) => oneOf(metricNames, text),
  },
  a: { value: "arm", help: "the baseline arm", read: (text) => text.trim() },
  b: { value: "arm", help: "the arm to compare with the baseline", read: (text) => text.trim() },
  margin: {
    value: "ms",
    help: "a difference too small to matter (default: the study's, or 1)",
    read: amount(0, 10_000),
  },
  tolerance: {
    value: "points",
    help: "how many more viewers in 100 an equivalent arm might still break (default: 1)",
    read: amount(0.001, 10, (text) => readAmount(text, { "%": 1 })),
  },
  intervals: {
    value: "kind",
    help: "sequential, which hold however often you look, or fixed (default: sequential for field data, until the study's target)",
    read: (text) => oneOf(intervalKinds, text),
  },
  weights: {
    value: "file",
    help: "reweight to a population: a CSV of dimensions and weight, or none (default: the study's)",
    read: weights,
  },
  between: {
    value: "groups",
    help: "compare the cost in two groups of viewers, as in device:mobile,desktop",
    read: between,
  },
  x: {
    value: "name",
    help: `a curve's number: ${curveXs.join(", ")} (default: the one with most values)`,
    read: (text) => oneOf(curveXs, text),
  },
  percentile: {
    value: "percentile",
    help: "the percentile of a curve's cost (default: 50)",
    read: (text) => amount(1, 99.9)(text.replace(/^\s*p/i, "")),
  },
  every: {
    value: "step",
    help: "day or hour, for the view over time",
    read: (text) => oneOf(["day", "hour"], text),
  },
  difference: {
    value: "ms",
    help: "the difference to detect (default: the study's margin, or 1)",
    read: amount(0.01, 10_000),
  },
  power: { value: "chance", help: "the chance of detecting it (default: 0.8)", read: amount(0.5, 0.999) },
  billed: {
    value: "count",
    help: "the impressions that the ad platform has billed",
    read: amount(1, 1e12, readWhole, wholeWanted),
  },
  cpm: { value: "price", help: "the price of a thousand billed impressions", read: amount(0, 1e9) },
  spend: { value: "money", help: "what has been spent so far, in place of --cpm", read: amount(0, 1e12) },
  spread: {
    value: "ms",
    help: "price a pilot with no data, from this assumed standard deviation of B minus A",
    read: amount(0.01, 10_000),
  },
  yield: {
    value: "share",
    help: "with --spread, the pairs that one billed impression gives (default: 0.5)",
    read: amount(0.0001, 1, (text) => readAmount(text, { "%": 0.01 })),
  },
} satisfies Record<Exclude<keyof Question, "table" | "guard">, Field>;
export type QuestionField = keyof typeof questionFields;

/** Enough for every country, or for a year of days. */
const MAX_FIELD_CHARS = 5000;

/** A repeated field is one list. An empty one is left out, as a form sends it. */
export function readQuestion(texts: Record<string, string | string[] | undefined>): Question {
  const question: Question = {};
  for (const [name, given] of Object.entries(texts)) {
    const field = oneOf(Object.keys(questionFields) as QuestionField[], name);
    const text = [given ?? []].flat().join(",");
    if (!text) continue;
    try {
      if (text.length > MAX_FIELD_CHARS)
        throw new Error(`That is over ${MAX_FIELD_CHARS} characters. List fewer values.`);
      Object.assign(question, { [field]: questionFields[field].read(text) });
    } catch (error) {
      throw new QuestionError(`${name}: ${(error as Error).message}`, field);
    }
  }
  if (question.from && question.to && question.from > question.to) {
    throw new QuestionError(
      `The first day, ${question.from}, is after the last, ${question.to}. Swap them.`,
      "from",
      "to",
    );
  }
  const bare = question.browser_version?.find((version) => /^\d+$/.test(version));
  if (bare && !question.browser?.length) {
    throw new QuestionError(
      `Browsers share version numbers. Name one, as in "Chrome ${bare}", or filter by browser too.`,
      "browser_version",
    );
  }
  // A version is a group only within its browser.
  if (question.by?.includes("browser_version") && !question.by.includes("browser")) {
    question.by.splice(question.by.indexOf("browser_version"), 0, "browser");
  }
  return question;
}
