/** A survey's report as text, JSON or CSV. */
import { toCsv } from "../../common/text/csv.ts";
import { type RowFormat, toJson, toTable } from "../../common/text/tables.ts";
import { count } from "../../common/text/wording.ts";
import { baseOf, changeText, headingOf, percentText, type SurveyReport, type SurveyRow } from "./table.ts";

function asText({ caption, tables }: SurveyReport): string {
  const line = (row: SurveyRow) => ({
    "": row.label,
    hosts: count(row.hosts),
    share: percentText(row.percent),
    ...("percent_2013" in row && { "in 2013": percentText(row.percent_2013) }),
    ...("change" in row && {
      before: count(row.hosts_before ?? 0),
      "share before": percentText(row.percent_before),
      points: changeText(row.change),
    }),
  });
  const blocks = tables.map((table) => {
    const isEmpty = table.of + (table.of_before ?? 0) === 0;
    return `${headingOf(table)} [${table.name}]\n${baseOf(table)}\n${isEmpty ? "" : toTable(table.rows.map(line))}`;
  });
  return [`${caption}\n`, ...blocks].join("\n");
}

export function formatReport(report: SurveyReport, format: RowFormat): string {
  if (format === "table") return asText(report);
  if (format === "json") return toJson(report);
  const flat = report.tables.flatMap(({ name, of, of_before, rows }) =>
    rows.map((row) => ({ table: name, ...row, of, ...(report.against && { of_before }) })),
  );
  return toCsv(flat);
}
