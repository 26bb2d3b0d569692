/** Schemas for single values, which take them as people type them and name the cure when they cannot. */
import { z } from "zod";
import { amountWanted, readAmount, readWhole, type Units, wholeWanted } from "../../common/text/numbers.ts";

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

function number(min: number, max: number, read: (text: string) => number, wanted: string) {
  const error = `must be ${wanted}.`;
  return z
    .string({ error })
    .transform(read)
    .pipe(z.number({ error }).min(min, { error }).max(max, { error }));
}

export const amount = (min: number, max: number, units?: Units) =>
  number(min, max, (text) => readAmount(text, units), amountWanted(min, max));

export const share = number(
  0,
  1,
  (text) => readAmount(text, { "%": 0.01 }),
  "a share from 0 to 1, such as 0.25 or 25%",
);

export const whole = (min: number, max: number, units?: Units) =>
  number(min, max, (text) => readWhole(text, units), wholeWanted(min, max));

export const text = (maxLength: number) =>
  z
    .string({ error: "must be text." })
    .trim()
    .min(1, "cannot be empty.")
    .max(maxLength, `can have at most ${maxLength} characters.`);

export const isNone = (answer: string) =>
  /^(none|no|n|false|off|disabled?|0|-|n\/?a)?\.?$/i.test(answer.trim());

/** Words for viewers to read. "No" must not count as such words, and "yes" tells them nothing. */
export const statement = (maxLength: number, subject: string) =>
  z
    .string({ error: "must be text." })
    .refine((typed) => !/^(y|yes|true|on|enabled?|1)\.?$/i.test(typed.trim()), {
      error: `must state ${subject} in words, since the notice shows it to viewers; or "none".`,
    })
    .transform((typed): string | undefined => (isNone(typed) ? undefined : typed))
    .pipe(text(maxLength).optional());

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

/** One value, or several: `[6, 9]` or `6, 9`. A comma between digits could be a decimal one, and is refused. */
export const oneOrMore = <T extends z.ZodType>(item: T, max: number) =>
  z.preprocess(
    (typed, context) => {
      if (typeof typed !== "string") return typed;
      if (/\d,\d/.test(typed))
        context.addIssue(
          "could be one number or several. Write a number as 2.5 or 1500, and a list as [2, 5].",
        );
      return typed.split(/[,;]/);
    },
    z
      .array(item, { error: "must be one value, or a list such as [6, 9, 12]." })
      .min(1, "cannot be an empty list.")
      .max(max, `can have at most ${max} values.`),
  );

/** A group of settings. A misspelt one is an error, because ignoring it would change the experiment. */
export const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error: (issue) =>
      `${issue.code === "unrecognized_keys" ? "is not a setting" : 'must be a group of "name: value" lines'}. ` +
      `The settings here are: ${Object.keys(shape).join(", ")}.`,
  });
