import { html } from "lit-html";
import { Directive, directive } from "lit-html/directive.js";
import { cellOf, fieldsOf } from "../common/text/tables.ts";
import { count } from "../common/text/wording.ts";
import { redraw } from "./redraw.ts";

export interface Column<Row> {
  label: string;
  cell(row: Row): unknown;
  /** Aligns to the right. */
  numeric?: boolean;
}

const ROWS_AT_ONCE = 100;

/** One column for each field, with the values as they are. */
function plainColumns(rows: readonly object[]): Column<object>[] {
  return fieldsOf(rows).map((field) => ({
    label: field,
    cell: (row) => String(cellOf(row, field) ?? "–"),
    numeric: rows.every((row) => /^[-+<>]?[\d.,]*%?( to .*)?$/.test(String(cellOf(row, field) ?? ""))),
  }));
}

class Table extends Directive {
  #limit = ROWS_AT_ONCE;

  render(label: string, rows: readonly never[], columns: Column<never>[] = plainColumns(rows)) {
    const align = (column: Column<never>) => (column.numeric ? "number" : "");
    const showMore = () => {
      this.#limit *= 4;
      redraw();
    };
    return html`<div class="scroller" tabindex="0" role="group" aria-label=${label}>
        <table>
          <thead><tr>${columns.map((column) => html`<th scope="col" class=${align(column)}>${column.label}</th>`)}</tr></thead>
          <tbody>
            ${rows
              .slice(0, this.#limit)
              .map(
                (row) =>
                  html`<tr>${columns.map((column) => html`<td class=${align(column)}>${column.cell(row)}</td>`)}</tr>`,
              )}
          </tbody>
        </table>
      </div>
      ${
        rows.length > this.#limit
          ? html`<p class="more">${count(this.#limit)} of ${count(rows.length)} rows <button @click=${showMore}>Show more</button></p>`
          : ""
      }`;
  }
}

/** `label` names the table for screen readers. */
export const table: <Row extends object>(
  label: string,
  rows: readonly Row[],
  columns?: Column<Row>[],
) => unknown = directive(Table) as never;
