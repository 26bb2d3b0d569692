/** Every file of a package, from its contents. The same contents give the same bytes. */

import { toCsv } from "../common/text/csv.ts";
import { toJson } from "../common/text/tables.ts";
import { type Checksums, listing, SUMS, sha256 } from "./checksums.ts";
import { type Contents, DRAFT_MARK, type Status } from "./contents.ts";
import { MINIMUM } from "./counters.ts";
import { type Fields, rowFieldsOf } from "./dictionary.ts";
import { figureFiles } from "./figures.ts";
import { latexFiles } from "./latex/tables.ts";
import { tablesOf, toParquet } from "./package-tables.ts";
import { privacyReport } from "./privacy-report.ts";
import { section, toMarkdown } from "./prose.ts";
import { attribution } from "./statement/ethics.ts";
import { statement } from "./statement/statement.ts";

export const ROWS = "rows.csv";

export type Files = Map<string, string | Uint8Array>;

const schemaOf = (fields: Fields) => ({
  fields: Object.entries(fields).map(([name, field]) => ({ name, ...field })),
});

/** The rows are too big to hold, so they come as a checksum. `checksums` covers all but the list of them. */
export async function packageFiles(contents: Contents, status: Status, rowsChecksum?: string) {
  const tables = tablesOf(contents, status);
  const files: Files = new Map();
  for (const table of tables) {
    files.set(`tables/${table.name}.csv`, toCsv(table.rows, Object.keys(table.fields)));
    files.set(`tables/${table.name}.parquet`, toParquet(table));
  }
  for (const [name, text] of latexFiles(contents, status)) files.set(`latex/${name}`, text);
  for (const [name, content] of await figureFiles(contents, status)) files.set(`figures/${name}`, content);
  const { results, curves, reproduced, costs, suppression, rowStep, rowColumns, ...provenance } = contents;
  files.set(
    "provenance.json",
    toJson({ status, ...provenance, row_step_ms: rowStep, minimum_impressions: MINIMUM }),
  );
  files.set("methods-and-ethics.md", toMarkdown(statement(contents, status)));
  files.set("privacy-report.md", toMarkdown(privacyReport(contents, status)));
  files.set("README.md", toMarkdown(readme(contents, status)));

  const checksums: Checksums = Object.fromEntries(
    [...files].map(([path, content]) => [path, sha256(content)]),
  );
  if (rowsChecksum) checksums[ROWS] = rowsChecksum;
  const resource = (name: string, path: string, title: string) => ({
    name,
    path,
    title,
    hash: `sha256:${checksums[path]}`,
  });
  const csv = (name: string, path: string, title: string, fields: Fields) => ({
    ...resource(name, path, title),
    ...{ profile: "tabular-data-resource", format: "csv", mediatype: "text/csv", encoding: "utf-8" },
    dialect: { delimiter: ",", doubleQuote: true },
    schema: schemaOf(fields),
  });
  const descriptor = toJson({
    profile: "data-package",
    name: "firstflight-results",
    title: titleOf(contents),
    description: status === "unreviewed" ? DRAFT_MARK : "Reviewed for release. See approval.json.",
    resources: [
      ...tables.flatMap(({ name, title, fields }) => [
        csv(name, `tables/${name}.csv`, title, fields),
        // As a plain file, it validates without a Parquet reader.
        {
          ...resource(`${name}-parquet`, `tables/${name}.parquet`, `${title}, as Parquet`),
          type: "file",
          format: "parquet",
        },
      ]),
      ...(rowsChecksum
        ? [csv("rows", ROWS, "One row for each probe", rowFieldsOf(contents.rowColumns))]
        : []),
    ],
  });
  checksums["datapackage.json"] = sha256(descriptor);
  files.set("datapackage.json", descriptor).set(SUMS, listing(checksums));
  return { files, checksums, contentHash: sha256(listing(checksums)) };
}

const titleOf = ({ selection, studies }: Contents) =>
  `What TLS configurations cost: ${[...new Set(studies.map(({ name }) => name)), `${selection.source} data`].join(", ")}`;

const readme = (contents: Contents, status: Status) => [
  section(
    titleOf(contents),
    status === "unreviewed" && `${DRAFT_MARK}.`,
    {
      head: ["Path", "Holds"],
      rows: [
        [
          "tables/",
          "Each table as CSV and as Parquet. In CSV, a label that a spreadsheet would run starts with an apostrophe",
        ],
        ["figures/", "Each figure at column width, as PDF, SVG and a Vega-Lite spec"],
        ["latex/", "Tables to input into a paper. all-tables.tex compiles alone, and shows them all"],
        ["methods-and-ethics.md", "How the data was made"],
        ["privacy-report.md", "What is released, what was withheld and why, and the risks that remain"],
        ["datapackage.json", "The Frictionless descriptor, with the meaning of every field"],
        ["provenance.json", "The selection, study settings, chains, exclusions and versions"],
        [
          SUMS,
          "Checksums. A forger can redo them, so check a release against the seal that its authors published: " +
            "firstflight export verify ARCHIVE --seal SEAL",
        ],
        ...(contents.rowStep === null
          ? []
          : [
              [
                ROWS,
                `One row for each probe. firstflight import ${ROWS} reads it. The statement says how far it reproduces the tables`,
              ],
            ]),
      ],
    },
    ...attribution(contents.geography),
  ),
];
