import { accountFields, accountNames } from "../../study/account.ts";
import { fieldNames, fields } from "../../study/record/fields.ts";
import { MS_TYPE, marks, metricNames } from "../../study/record/metrics.ts";
import { exclusions, type Impression, outcomeCode, outcomes, type Probe } from "../../study/rows.ts";
import type { Table } from "./table.ts";

const WORD = "LowCardinality(String)";
export const OUTCOME_TYPE = `Enum8(${outcomes.map((outcome) => `'${outcome}' = ${outcomeCode(outcome)}`).join(", ")})`;

interface ProbeColumn {
  name: string;
  type: string;
  of(probe: Probe): unknown;
}
const column = (name: string, type: string, of: ProbeColumn["of"]): ProbeColumn => ({ name, type, of });

/** Each is an array in the table, named `probe.NAME`. */
export const probeColumns: ProbeColumn[] = [
  column("suite", WORD, (probe) => probe.suite),
  column("definition", WORD, (probe) => probe.definition),
  column("engine", WORD, (probe) => probe.engine),
  column("cold", "Bool", (probe) => probe.cold),
  column("position", "Nullable(UInt8)", (probe) => probe.position),
  column("outcome", OUTCOME_TYPE, (probe) => probe.outcome),
  ...metricNames.map((name) => column(name, MS_TYPE, (probe) => probe[name])),
  ...accountNames.map((name) =>
    column(name, accountFields[name].type, ({ evidence }) => evidence.account[name]),
  ),
  column("status", "LowCardinality(Nullable(String))", ({ evidence }) => evidence.status),
  column("hidden", "Nullable(Bool)", ({ evidence }) => evidence.hidden),
  column("vouched", "Nullable(Bool)", ({ evidence }) => evidence.vouched),
  column("served", "Nullable(Bool)", ({ evidence }) => evidence.served),
  // The first mark is what the others count from.
  ...marks.map((name, place) => column(name, MS_TYPE, ({ evidence }) => evidence.marks[place])).slice(1),
];

/** `later` names fields that only a later release declares, which a token from it brings along. */
export function impressionsTableWith(later: readonly string[]): Table<Impression> {
  const names = [...fieldNames, ...later] as typeof fieldNames;
  return {
    table: "impressions",
    columns: [
      "source",
      "hour",
      "id",
      "progress",
      ...names,
      ...probeColumns.map(({ name }) => `probe.${name}`),
    ],
    valuesOf(row) {
      const values: unknown[] = [row.source, row.hour, String(row.id), row.progress];
      for (const name of names) values.push(row[name] ?? fields[name]?.missing);
      for (const { of } of probeColumns) values.push(row.probes.map(of));
      return values;
    },
  };
}

export const impressionsTable = impressionsTableWith([]);

// Timings are floats in the view, because a ratio of two decimals would keep only one digit.
const shown = (from: string, name: string, type: string) =>
  `${type === MS_TYPE ? `toFloat64(${from})` : from} AS ${name}`;

/** One row for each probe, in its latest version. `counted` holds the default exclusions. */
export const probesView = `CREATE OR REPLACE VIEW probes AS
  SELECT source, study, revision, hour, id AS impression,
    ${fieldNames.filter((name) => name !== "study" && name !== "revision").map((name) => shown(`i.${name}`, name, fields[name].type))},
    ${probeColumns.map(({ name, type }) => shown(`p.${name}`, name in fields ? `endpoint_${name}` : name, type))},
    toBool(outcome = 'ok' AND NOT (${exclusions.join(" OR ")})) AS counted
  FROM impressions AS i FINAL ARRAY JOIN probe AS p`;
