/** Numbers as people type them, in study files, options and addresses. What cannot be read is NaN. */

/** What may follow a number, each with its worth in the setting's own unit. */
export type Units = Record<string, number>;

const GROUPED = /^[1-9]\d{0,2}([.,_' ])\d{3}(\1\d{3})*$/;

function read(text: string, units: Units, plain: (digits: string) => string): number {
  const [, digits = "?", unit = ""] =
    /^([\d.,][\d.,_' ]*(?:e-?\d+)?) *([a-z%]*)$/.exec(text.trim().toLowerCase()) ?? [];
  const worth = unit ? Number(units[unit]) : 1;
  return Number((Number(plain(digits.trim())) * worth).toPrecision(15));
}

/** A count, so 1,500 and 1.500 are both fifteen hundred. */
export function readWhole(text: string, units: Units = {}): number {
  const value = read(text, units, (digits) =>
    GROUPED.test(digits) ? digits.replace(/\D/g, "") : digits.replace(",", "."),
  );
  return Number.isInteger(value) ? value : Number.NaN;
}

/** 0,5 is a half and 1,234.5 has a thousands separator, but 1,500 could be either, and is not read. */
export const readAmount = (text: string, units: Units = {}): number =>
  read(text, units, (digits) => {
    if (/^[1-9]\d{0,2}(,\d{3})+(\.\d+|,\d{3})$/.test(digits)) return digits.replaceAll(",", "");
    return GROUPED.test(digits) ? digits : digits.replace(",", ".");
  });

export const wholeWanted = (min: number, max: number) => `a whole number from ${min} to ${max}`;
export const amountWanted = (min: number, max: number) =>
  `a number from ${min} to ${max}, written as 1500 or 1.5`;
