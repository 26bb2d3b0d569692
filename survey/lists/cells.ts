/** Cuts a line of a list into cells. */
import Papa from "papaparse";

const SEPARATORS = /[,;\t|]/;
const MISSING = /^(#?N\/A|NA|NaN|#[A-Z/0]+[!?])$/i;

export const firstSeparator = (text: string) => SEPARATORS.exec(text.replace(/"[^"]*"/g, ""))?.[0];

/** With no header to show the separator, any of them counts. */
export function cellsOf(text: string, separator?: string): string[] {
  const cells = text.includes('"') ? quoted(text, separator).data[0] : text.split(separator ?? SEPARATORS);
  return (cells ?? []).map((cell) => cell.replace(/\s#.*/s, "").trim().replace(MISSING, ""));
}

/** Papa Parse takes a quote as an opening one only straight after a separator. */
const quoted = (text: string, delimiter = firstSeparator(text) ?? ",") =>
  Papa.parse<string[]>(text.replace(/(^|[,;\t|]) +"(?=[^,;\t|])/g, '$1"'), { delimiter, newline: "\r" });

export const endsInQuotes = (text: string, separator?: string): boolean =>
  quoted(text, separator).errors.some(({ code }) => code === "MissingQuotes");

/** A rank as a spreadsheet may show it: 1000, "1,000", 1000.0 or 1e+03. */
export function wholeNumber(cell = ""): number | null {
  if (/^\d{1,9}$/.test(cell)) return Number(cell);
  const text = cell.normalize("NFKC");
  const digits = /^[\d.]+e\+?\d+$/i.test(text) ? String(Number(text)) : text.replace(/[.,]0{0,2}$/, "");
  if (!/^(\d{1,9}|\d{1,3}([.,'\s]\d{3}){1,2})$/.test(digits)) return null;
  return Number(digits.replace(/\D/g, ""));
}
