/** Rows as text for a terminal, and as JSON. */

export type RowFormat = "table" | "json" | "csv";

export interface Column {
  name: string;
  /** A day or a time is text in UTC, and a whole number may be text too. */
  kind: "text" | "flag" | "number" | "whole" | "unsigned" | "day" | "time";
}

/** Any number of rows, which can be read once. A missing value is null. */
export interface Rows {
  columns: Column[];
  batches: Iterable<unknown[][]> | AsyncIterable<unknown[][]>;
}

export function fieldsOf(rows: readonly object[]): string[] {
  const fields = new Set<string>();
  for (const row of rows) for (const field of Object.keys(row)) fields.add(field);
  return [...fields];
}
export const cellOf = (row: object, field: string): unknown =>
  (row as Record<string, unknown>)[field] ?? null;
export const textOf = (value: unknown) => (typeof value === "object" ? JSON.stringify(value) : String(value));

/** Text from a file or a viewer must not drive the terminal. */
export const printable = (text: string): string => text.replace(/[\p{Cc}\u2028\u2029]/gu, "\ufffd");

/** Text for HTML or SVG. */
export const escapeMarkup = (text: string): string =>
  printable(text).replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);

export const isNumeric = (text: string): boolean => /^[-+<>]?[\d.,]*(%| pt)?$/.test(text);

export const toJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** Breaks text between words, into lines of up to `width` characters. A longer word is broken too. */
export const wrapped = (text: string, width?: number): string[] =>
  (width && text.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S{1,${width}}`, "gu"))) || [text];

const GAP = "  ";
const NARROWEST_WRAP = 24;
/** One long value must not widen every row. */
const WIDEST_PADDING = 120;

/** Aligned columns, with numbers to the right. A missing value is a dash. The widest columns wrap to fit `width`. */
export function toTable(rows: readonly object[], fields = fieldsOf(rows), width?: number): string {
  if (fields.length === 0) return "";
  const columns = fields.map((field) => {
    const cells = rows.map((row) => cellOf(row, field));
    const texts = [field, ...cells.map((cell) => (cell === null ? "-" : textOf(cell)))].map(printable);
    const widest = texts.reduce((most, text) => Math.max(most, text.length), 0);
    return { texts, widest, numeric: texts.slice(1).every(isNumeric) };
  });
  const total = (most: number) =>
    columns.reduce((sum, { widest }) => sum + Math.min(widest, most) + GAP.length, -GAP.length);
  let most = WIDEST_PADDING;
  while (width && most > NARROWEST_WRAP && total(most) > width) most--;

  const sizes = columns.map(({ widest }) => Math.min(widest, most));
  const line = (cells: string[]) => {
    const padded = cells.map((text, at) =>
      text[columns[at]?.numeric ? "padStart" : "padEnd"](sizes[at] ?? 0),
    );
    return `${padded.join(GAP).trimEnd()}\n`;
  };
  const linesOf = (index: number) => {
    const texts = columns.map((column) => column.texts[index] as string);
    const cells = texts.map((text) => (width && text.length > most ? wrapped(text, most) : [text]));
    const height = Math.max(...cells.map(({ length }) => length));
    return Array.from({ length: height }, (_, at) => line(cells.map((cell) => cell[at] ?? ""))).join("");
  };
  const rule = line(sizes.map((size) => "─".repeat(size)));
  return linesOf(0) + rule + rows.map((_, index) => linesOf(index + 1)).join("");
}
