/**
 * The server words a message once, for the command line. Here each option that it names becomes the label of the
 * page's control for that field: "add --pool method" reads "add “Pool across: Probe methods”".
 */
import { html } from "lit-html";

/** Pairs of a value and its label. */
export type Options = readonly (readonly [string, string])[];

const drawn = new Map<string, { label: string; options: Options }>();

/** Every control calls this as it is drawn. */
export function registerControl(name: string, label: string, options: Options = []): void {
  drawn.set(name, { label, options });
}

/** Call before each drawing, so that no message names a control of another page. */
export const forgetControls = (): void => drawn.clear();

export const labelOf = (name: string): string => drawn.get(name)?.label ?? name;

function optionInWords(flag: string, nextWord = "") {
  const control = drawn.get(flag.replaceAll("-", "_"));
  const rest = nextWord && ` ${nextWord}`;
  if (!control) return html`<code>--${flag}</code>${rest}`;
  const values = nextWord.split(",").map((word) => control.options.find(([value]) => value === word)?.[1]);
  if (values.every(Boolean)) return `“${control.label}: ${values.join(", ")}”`;
  const isPlaceholder = /^[A-Z]{2,}$/.test(nextWord);
  return `“${control.label}”${isPlaceholder ? "" : rest}`;
}

/** A command in backticks, or an option with the word that follows it. */
const MENTION = /(`[^`]+`|(?<![\w-])--[a-z][a-z-]*(?: \w(?:[\w,-]*\w)?)?)/;

export function inPageWords(message: string): unknown[] {
  const named = message.replace(/^\w+(?=: )/, labelOf);
  return named.split(MENTION).map((part, place) => {
    if (place % 2 === 0) return part;
    if (part.startsWith("`")) return html`<code>${part.slice(1, -1)}</code>`;
    const [flag = "", nextWord] = part.slice(2).split(" ");
    return optionInWords(flag, nextWord);
  });
}
