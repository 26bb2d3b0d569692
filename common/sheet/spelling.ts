/** Numbers, times and truth values, as people and spreadsheets spell them. */
import { DAY_S } from "../durations.ts";

/** What one cell cannot always tell, but the rest of its file usually can. */
export interface Spelling {
  decimal?: "point" | "comma";
  dates?: "dmy" | "mdy";
}

/** Reads a trimmed cell, and adds to `spelling` whatever the cell proves. The message of an error follows the cell's text. */
export type CellReader<T> = (text: string, spelling: Spelling) => T;

export class Ambiguous extends Error {
  readonly about: keyof Spelling;
  constructor(about: keyof Spelling, message: string) {
    super(message);
    this.about = about;
  }
}

export const isMissing = (text: string) => /^(|-|n\/?a|#n\/a|nan|null|none|\\N)$/i.test(text);

/** Three digits after the point may be thousands, unless the file is known to use a decimal point. */
const CLEAR = /^-?\d+(?:\.(?:\d\d?|\d{4,}))?$/;
const PLAIN = /^-?\d+(?:\.\d+)?$/;
const NUMBER = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const GROUPED = {
  point: /^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/,
  comma: /^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$/,
};

/** Null for a missing number. */
export function readNumber(text: string, spelling: Spelling): number | null {
  if ((spelling.decimal === "point" ? PLAIN : CLEAR).test(text)) {
    if (!spelling.decimal && text.includes(".")) spelling.decimal = "point";
    return Number(text);
  }
  if (isMissing(text)) return null;
  const bare = text
    .normalize("NFKC")
    .replace("\u2212", "-")
    .replace(/(?<=\d)[ '’](?=\d{3}(?!\d))/g, "");
  if (/^[-+]?inf(inity)?$/i.test(bare)) return bare.startsWith("-") ? -Infinity : Infinity;
  const point = GROUPED.point.test(bare) ? bare.replaceAll(",", "") : bare;
  const comma = GROUPED.comma.test(bare) ? bare.replaceAll(".", "") : bare.includes(".") ? "" : bare;
  const readings = { point, comma: comma.replace(",", ".") };
  const valid = (["point", "comma"] as const).filter((mark) => NUMBER.test(readings[mark]));
  const [only] = valid;
  if (!only) throw new Error("is not a number. Write it in digits.");
  if (valid.length === 1) spelling.decimal ??= only;
  if (valid.length === 1 || readings.point === readings.comma) return Number(readings[only]);
  if (spelling.decimal) return Number(readings[spelling.decimal]);
  throw new Ambiguous("decimal", `may be ${readings.point} or ${readings.comma}.`);
}

/** Null for a missing number. */
export const readWhole =
  (most: number): CellReader<number | null> =>
  (text, spelling) => {
    const value = readNumber(text, spelling);
    if (value === null || (Number.isInteger(value) && value >= 0 && value <= most)) return value;
    throw new Error(`is not a whole number from 0 to ${most}.`);
  };

const truths = new Map([
  ...["true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero"].map((word) => [word, true] as const),
  ...["false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"].map((word) => [word, false] as const),
]);

/** An empty cell is false. */
export function readTruth(text: string): boolean {
  const truth = truths.get(text.toLowerCase());
  if (truth !== undefined || isMissing(text)) return truth ?? false;
  throw new Error("is neither true nor false.");
}

const DATE =
  /^(?:(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)|(\d\d?)([-/.])(\d\d?)\8(\d{4}|\d\d))(?!\d)/;
const CLOCK =
  /^(?:(?:T|,? +)(\d\d?)(?::?(\d\d)(?::?(\d\d)([.,]\d+)?)?)? ?([AP]M)?)? ?(?:Z|UTC|GMT)?(?:([-+])(\d\d)(?::?([0-5]\d))?)?$/i;
const NOT_A_TIME = "is not a time. Write it as in 2026-03-14T09:30:00Z.";

/** What programs write, which is read by the place of each digit, five times faster. It leaves out 29 February. */
const PLAIN_TIME =
  /^20\d\d-(?!02-29|02-3|(?:0[469]|11)-31)(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|\+00(?::00)?)?$/;
const twoDigits = (text: string, at: number) =>
  (text.charCodeAt(at) - 48) * 10 + text.charCodeAt(at + 1) - 48;

/** Whole seconds since 1970. A time with no zone is in UTC. */
export function readTime(text: string, spelling: Spelling): number {
  if (PLAIN_TIME.test(text)) {
    const midnight = Date.UTC(2000 + twoDigits(text, 2), twoDigits(text, 5) - 1, twoDigits(text, 8));
    return midnight / 1000 + (twoDigits(text, 11) * 60 + twoDigits(text, 14)) * 60 + twoDigits(text, 17);
  }
  const date = DATE.exec(text);
  const clock = date && CLOCK.exec(text.slice(date[0].length));
  if (!clock) return epochSeconds(text);
  const [year, month, day] = date[7]
    ? yearLast(date, spelling)
    : [Number(date[1] ?? date[4]), Number(date[2] ?? date[5]), Number(date[3] ?? date[6])];
  const part = (index: number) => Number(clock[index] ?? 0);
  const hour = clock[5] ? (part(1) % 12) + (/p/i.test(clock[5]) ? 12 : 0) : part(1);
  const midnight = Date.UTC(year, month - 1, day);
  const isDay = month >= 1 && month <= 12 && day >= 1 && midnight < Date.UTC(year, month, 1);
  if (!isDay || hour > 24 || part(2) > 59 || part(3) > 60 || part(7) > 23) throw new Error(NOT_A_TIME);
  const offset = (clock[6] === "-" ? -1 : 1) * (part(7) * 60 + part(8));
  return midnight / 1000 + (hour * 60 + part(2) - offset) * 60 + part(3);
}

/** Seconds, or thousandths, millionths or billionths of them. A time from 2001 to today is in just one of those units. */
function epochSeconds(text: string): number {
  const ticks = /^\d+([.,]\d+)?(e\+?\d+)?$/i.test(text) ? Number(text.replace(",", ".")) : 0;
  const isRecent = (seconds: number) => seconds >= 1e9 && seconds < Date.now() / 1000 + 2 * DAY_S;
  // A spreadsheet that shows 1.77348E+12 has lost the hour.
  const seconds = /^\d\.\d{1,5}E/.test(text)
    ? undefined
    : [1, 1e3, 1e6, 1e9].map((unit) => ticks / unit).find(isRecent);
  if (seconds === undefined) throw new Error(NOT_A_TIME);
  return Math.floor(seconds);
}

function yearLast(date: RegExpExecArray, spelling: Spelling): [number, number, number] {
  const [first, second, year] = [Number(date[7]), Number(date[9]), Number(date[10])];
  // No country that writes dates with points puts the month first.
  const proven = second > 12 ? "mdy" : first > 12 || date[8] === "." ? "dmy" : undefined;
  spelling.dates ??= proven;
  if (proven && proven !== spelling.dates) {
    throw new Error("has its day and month in another order than the rest. Write dates as YYYY-MM-DD.");
  }
  if (!spelling.dates && first !== second)
    throw new Ambiguous("dates", "may have its day or its month first.");
  const fullYear = year < 100 ? 2000 + year : year;
  return spelling.dates === "mdy" ? [fullYear, first, second] : [fullYear, second, first];
}
