/** Views as one HTML file that needs nothing else: no script, font or link. */

import { escapeMarkup, fieldsOf, isNumeric } from "../../common/text/tables.ts";
import type { View } from "../views/view.ts";
import { readableRows, sentencesOf } from "./text.ts";

const escaped = (text: unknown) => escapeMarkup(String(text ?? "–"));
const each = <Item>(items: readonly Item[], html: (item: Item) => string) => items.map(html).join("");

/** Fits the narrowest common phone. A figure grows with its page, up to where the wide one is legible. */
export const PHONE_WIDTH = 340;

const STYLE = `
body { font: 15px/1.5 Helvetica, Arial, sans-serif; color: #1c2128; background: #fff; max-width: 1040px; margin: 2rem auto; padding: 0 .6rem; overflow-wrap: anywhere }
h2 { font-size: 1.15rem; margin: 0 } .caption { color: #59636e; font-size: 14px; margin: .2rem 0 } .narrow { display: none }
@media screen and (max-width: 840px) { .wide { display: none } .narrow { display: block } .narrow svg { width: 100%; max-width: 480px } }
section { border-top: 1px solid #d8dde3; margin-top: 1.5rem; padding-top: 1rem; break-inside: avoid }
nav a { margin-right: 1em; color: #0063a0; display: inline-block } svg { max-width: 100%; height: auto }
.warning { border-left: 4px solid #b3400b; background: #fdf3ec; padding: .4rem .8rem }
summary { cursor: pointer; color: #59636e } details { overflow-x: auto }
table { overflow-wrap: normal; border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { padding: .15rem .7rem; border-bottom: 1px solid #e4e7eb; text-align: left } .number { text-align: right }`;

function table(view: View<object>): string {
  const rows = readableRows(view);
  const fields = fieldsOf(rows);
  const numeric = new Set(fields.filter((field) => rows.every((row) => isNumeric(String(row[field] ?? "")))));
  const cell = (tag: string, field: string, value: unknown) =>
    `<${tag}${numeric.has(field) ? ' class="number"' : ""}>${escaped(value)}</${tag}>`;
  const body = each(rows, (row) => `<tr>${each(fields, (field) => cell("td", field, row[field]))}</tr>\n`);
  return `<details><summary>The numbers</summary><table><tr>${each(fields, (field) => cell("th", field, field))}</tr>\n${body}</table></details>`;
}

export function reportPage(
  sections: readonly { view: View<object>; key: string; wide: string; narrow: string }[],
): string {
  const said = new Set<string>();
  const section = ({ view, key, wide, narrow }: (typeof sections)[number], index: number) => {
    // An empty view's figure, and the quality checks, already spell their warnings out.
    const warnings =
      view.rows.length === 0 || view.name === "quality"
        ? []
        : view.warnings.filter((text) => !said.has(text));
    for (const text of warnings) said.add(text);
    return `<section id="view-${index}" aria-label="${escaped(view.title)}">
<h2>${escaped(view.title)}</h2><p class="caption">${escaped(view.caption)}</p>
${each(warnings, (text) => `<p class="warning">${escaped(text)}</p>`)}
<div class="wide">${wide}</div><div class="narrow">${narrow}</div><p class="caption">${escaped(key)}</p>
<ul>${each(sentencesOf(view), (text) => `<li>${escaped(text)}</li>`)}</ul>${view.rows.length > 0 ? table(view) : ""}</section>\n`;
  };
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Firstflight report</title><style>${STYLE}</style></head>
<body><h1>Firstflight report</h1>
<p>Small groups are not merged here. For publication, use <code>firstflight export</code>.</p>
<nav>${sections.map(({ view }, index) => `<a href="#view-${index}">${escaped(view.title)}</a>`).join("")}</nav>
${sections.map(section).join("")}</body></html>
`;
}
