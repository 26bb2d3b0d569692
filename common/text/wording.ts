/** Numbers as people read them, the same in sentences, tables and figures. */

export const count = (n: number): string => String(Math.round(n)).replace(/\B(?=(\d{3})+$)/g, ",");

export const plural = (n: number, noun: string): string => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** Small times keep two decimals, since a cost can be a fraction of the clock's step. */
export const ms = (value: number): string => (value + 0).toFixed(Math.abs(value) < 10 ? 2 : 1);

export const signed = (value: number): string => (value > 0 ? `+${ms(value)}` : ms(value));

export const range = (low?: number | null, high?: number | null, format = signed): string | null =>
  typeof low === "number" && typeof high === "number" ? `${format(low)} to ${format(high)}` : null;

/** Never rounds to none or to all. */
export function percent(share: number): string {
  if (share > 0 && share < 0.0005) return "<0.1%";
  if (share < 1 && share >= 0.9995) return ">99.9%";
  return `${(share * 100).toFixed(share === 0 || share === 1 ? 0 : 1)}%`;
}

let collator: Intl.Collator | undefined;

/** Orders text with its numbers by size, so that v9 comes before v10. */
export function naturally(x: string, y: string): number {
  collator ??= new Intl.Collator("en", { numeric: true });
  return collator.compare(x, y);
}

/** Such as "95th" or "99.9th". */
export function ordinal(n: number): string {
  const isTeen = n % 100 >= 11 && n % 100 <= 13;
  return `${n}${(!isTeen && ["", "st", "nd", "rd"][n % 10]) || "th"}`;
}

/** The option that sets a field. */
export const flagOf = (name: string): string => `--${name.replaceAll("_", "-")}`;
