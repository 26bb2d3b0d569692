/** Fits text to a width with no font at hand, so that a browser and a file lay a figure out alike. */

const EMS: [RegExp, number][] = [
  [/[ .,:;'[\]/ijlft]/, 0.28],
  [/[()\-·r]/, 0.34],
  [/[cksvxyz]/, 0.51],
  [/[MWmw%@]/, 0.9],
  [/[A-Z]/, 0.72],
  [/[^\0-\u2e7f]/u, 1],
];
const emsOf = (text: string) =>
  [...text].reduce((sum, char) => sum + (EMS.find(([kind]) => kind.test(char))?.[1] ?? 0.57), 0);

/** Room enough for the widest of some texts. */
export const roomFor = (texts: readonly string[], font: number): number =>
  Math.ceil(font * texts.reduce((widest, text) => Math.max(widest, emsOf(text)), 0));

/** Text is never cut short, since names often differ only at their ends. A word that is too long is broken. */
export function wrapped(text: string, width: number, font: number): string[] {
  const fits = (line: string) => roomFor([line.trimEnd()], font) <= width;
  const broken = (parts: string[]) => parts.flatMap((part) => (fits(part) ? part : [...part]));
  const pieces = text
    .split(/(?<= )/)
    .flatMap((word) => (fits(word) ? word : broken(word.split(/(?<=[-_/])/))));
  const lines: string[] = [];
  for (const piece of pieces) {
    if (lines.length > 0 && fits(lines.at(-1) + piece)) lines[lines.length - 1] += piece;
    else lines.push(piece);
  }
  return lines.map((line) => line.trimEnd());
}

/** Vega reads a bare "if" or "constructor" in quotes as a name, so text that may reach an expression ends in a space. */
export const inert = (text: string) => `${text} `;

/** Vega-Lite rewrites "datum.value" even within quotes. */
const listed = (texts: readonly string[]) => JSON.stringify(texts.map(inert)).replaceAll(".", "\\u002e");

/** The expression for a label's place among `labels`, from 0. */
export const placeAmong = (labels: readonly string[]) => `indexof(${listed(labels)}, datum.value + ' ')`;

/** For an axis, a header or a legend: each of `labels` on as many lines as it needs. */
export function wrapping(labels: readonly string[], width: number, font: number) {
  const lines = labels.map((label) => label.split("\n").flatMap((line) => wrapped(line, width, font)));
  return {
    lines: lines.reduce((most, own) => Math.max(most, own.length), 1),
    labels: { labelExpr: `[${lines.map(listed)}][${placeAmong(labels)}]`, labelLimit: 0 },
  };
}
