/** Schemas for single values, which take them as people type them and name the cure when they cannot. */
import { z } from "zod";

const fold = (value: unknown) =>
  String(value)
    .toLowerCase()
    .replace(/[\s_-]/g, "");

/** One of `values`, in any letter case, with dashes, underscores or spaces. */
export function oneOf<const T extends string | number>(
  values: readonly T[],
  aliases: Record<string, T> = {},
) {
  const spellings = new Map<string, T>([
    ...values.map((value): [string, T] => [fold(value), value]),
    ...Object.entries(aliases).map(([alias, value]): [string, T] => [fold(alias), value]),
  ]);
  return z.unknown().transform((input, context): T => {
    const value = spellings.get(fold(input));
    if (value !== undefined) return value;
    const problem = input === undefined ? "is missing" : `cannot be ${JSON.stringify(input)}`;
    context.addIssue(`${problem}. Use one of: ${values.join(", ")}.`);
    return z.NEVER;
  });
}

export const flag = z.stringbool({ error: "must be true or false." });

/** What may follow a number, each with its worth in the setting's own unit. */
type Units = Record<string, number>;

function number(min: number, max: number, units: Units, read: (digits: string) => number, error: string) {
  const worth = new Map([["", 1], ...Object.entries(units)]);
  function fromText(input: unknown) {
    if (typeof input !== "string") return input;
    const [, digits, unit = ""] =
      /^([\d.,][\d.,_' ]*(?:e\d+)?)([a-z%]*)$/.exec(input.trim().toLowerCase()) ?? [];
    return digits && Number((read(digits.trim()) * Number(worth.get(unit))).toPrecision(15));
  }
  return z.preprocess(fromText, z.number({ error }).min(min, { error }).max(max, { error }));
}

/** 0,5 is a half, but 1,500 could be two things. */
export const amount = (min: number, max: number, units: Units = {}) =>
  number(
    min,
    max,
    units,
    (digits) => Number(digits.replace(/,(?!\d{3}$)/, ".")),
    `must be a number from ${min} to ${max}, with no thousands separator.`,
  );

export function whole(min: number, max: number, units: Units = {}) {
  const error = `must be a whole number from ${min} to ${max}.`;
  const read = (digits: string) =>
    Number(
      /^[1-9]\d{0,2}([.,_' ]\d{3})+$/.test(digits) ? digits.replace(/\D/g, "") : digits.replace(",", "."),
    );
  return number(min, max, units, read, error).refine(Number.isInteger, { error });
}

export const text = (maxLength: number) =>
  z
    .string({ error: "must be text." })
    .trim()
    .min(1, "cannot be empty.")
    .max(maxLength, `can have at most ${maxLength} characters.`);

/** A name that is safe in URLs, file names and command lines. */
export const name = text(64)
  .transform((value) => value.toLowerCase())
  .pipe(z.string().regex(/^[a-z0-9][a-z0-9._-]*$/, 'may hold only letters, digits, ".", "_" and "-".'));

export const hostname = text(200)
  .transform((value) => value.toLowerCase().replace(/^\*\.|\.$/g, ""))
  .pipe(z.hostname({ error: "must be a domain name, such as probe.example.org." }));

export const webAddress = z.url({
  protocol: /^https?$/,
  error: "must be an address such as https://study.example.org.",
});

/** A short list is often typed on one line, with no brackets. */
export const list = <T extends z.ZodType>(item: T, min: number, max: number) =>
  z.preprocess(
    (entries) => (typeof entries === "string" ? (entries.match(/(\bAS (?=\d))?[^\s,;]+/gi) ?? []) : entries),
    z
      .array(item, { error: 'must be a list: put each item on its own line after "- ".' })
      .min(min, "cannot be empty.")
      .max(max, `can have at most ${max} items.`),
  );

/** A group of settings. A misspelt one is an error, because ignoring it would change the experiment. */
export const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error: (issue) =>
      `${issue.code === "unrecognized_keys" ? "is not a setting" : 'must be a group of "name: value" lines'}. ` +
      `The settings here are: ${Object.keys(shape).join(", ")}.`,
  });
