/** Counts a scan's hosts into tables. */

import { QuestionError } from "../../analysis/question/question.ts";
import { groupBy } from "../../common/group-by.ts";
import { identifier } from "../../store/parameters.ts";
import type { Store } from "../../store/store.ts";
import { listScans, type Scan } from "../storage.ts";
import { chainTables, TRUSTED } from "./chain-tables.ts";
import { type Kind, kindsOfHosts } from "./kinds.ts";
import { published } from "./published.ts";
import { sections } from "./sections.ts";
import {
  type SurveyReport,
  type SurveyRow,
  type SurveyTable,
  type TableDefinition,
  UNKNOWN,
} from "./table.ts";

const surveyTables = sections.flatMap(({ tables }) => tables);

export interface SurveyQuestion {
  scan?: string;
  against?: string;
  shared?: boolean;
  top?: number;
  trusted?: boolean;
  /** Names of tables or of sections, or the paper's numerals. */
  tables?: string[];
}

interface Tally {
  of: number;
  counts: Map<string, number>;
}

export function scanNamed(scans: Scan[], name: string | undefined): Scan {
  if (scans.length === 0) throw new QuestionError("No scan is stored. Run `firstflight survey scan` first.");
  const scan = name === undefined ? scans[0] : scans.find((each) => each.scan === name);
  if (scan) return scan;
  const names = scans.slice(0, 10).map((each) => each.scan);
  throw new QuestionError(`There is no scan "${name}". The latest are: ${names.join(", ")}.`);
}

function earlierScan(scans: Scan[], current: Scan, name: string): Scan {
  if (name !== "previous" || scans.some(({ scan }) => scan === name)) return scanNamed(scans, name);
  const previous = scans[scans.indexOf(current) + 1];
  if (previous) return previous;
  throw new QuestionError(`No scan came before "${current.scan}". Scan again, then compare.`);
}

const namesOf = ({ name, paper = name }: TableDefinition) =>
  [name, paper, paper.replace(/(?<=[IVX])[ab]$/, "")].map((each) => each.toLowerCase());

function definitionsOf(names: string[] | undefined): readonly TableDefinition[] {
  const chosen = names?.flatMap((name) => {
    const section = sections.find((each) => each.name === name.toLowerCase());
    const found =
      section?.tables ?? surveyTables.filter((table) => namesOf(table).includes(name.toLowerCase()));
    if (found.length > 0) return found;
    throw new QuestionError(
      `There is no table "${name}". Choose from: ${[...sections, ...surveyTables].map((each) => each.name).join(", ")}.`,
    );
  });
  return chosen ? [...new Set(chosen)] : surveyTables;
}

const kindOf = (table: TableDefinition): Kind =>
  chainTables.includes(table) ? "chain_kind" : "handshake_kind";

type Aggregates = Record<string, [of: number, fixed: number[], others: Record<string, number>]>;

/** Gives the size of the base, the count of each fixed row, and then the other labels with their counts. */
function aggregatesOf(
  { base, labels, rows = {}, countsFailures }: TableDefinition,
  trusted?: boolean,
): string {
  const counted = `ifNull((${base?.[0] ?? 1})${countsFailures ? "" : ` AND status = 'ok'${trusted ? ` AND ${TRUSTED}` : ""}`}, 0)`;
  const fixed = Object.values(rows).map(
    (condition) => `sumIf(hosts, ${counted} AND ifNull(${condition}, 0))`,
  );
  const distinct = `CAST(arrayDistinct(${labels}), 'Array(String)')`;
  // Given a map, and not two arrays, sumMap is five times as fast.
  const counts = `mapFromArrays(${distinct}, arrayWithConstant(length(${distinct}), hosts))`;
  const others = labels ? `sumMapIf(${counts}, ${counted})` : "CAST(map(), 'Map(String, UInt64)')";
  return `(sumIf(hosts, ${counted}), [${fixed}], ${others})`;
}

const settings = {
  // Every term is needed for most hosts, and skipping the rest would copy their arrays again for each.
  short_circuit_function_evaluation: "disable",
  // A running scan must not change the hosts between their count and their examples.
  enable_shared_storage_snapshot_in_query: 1,
  query_plan_join_swap_table: "false",
};

async function tally(
  store: Store,
  definitions: readonly TableDefinition[],
  { top, trusted, shared }: SurveyQuestion,
  scan: Scan,
  other: Scan | undefined,
): Promise<Tally[]> {
  const ranked = top ? "rank <= {top:UInt32}" : "true";
  const inBoth = `${ranked} AND status = 'ok' AND (host, port) IN (
    SELECT host, port FROM survey_hosts FINAL WHERE scan = {other:String} AND status = 'ok' AND ${ranked})`;
  const answers = groupBy(definitions, kindOf).map(({ key: kind, items }) => {
    const columns = items.map(
      (each) => `${aggregatesOf(each, trusted)} AS ${identifier(`table ${each.name}`)}`,
    );
    return store.query<Aggregates>(
      `SELECT ${columns.join(",\n")} ${kindsOfHosts(kind, shared ? inBoth : ranked)}`,
      { scan: scan.scan, other: other?.scan ?? "", top: top ?? 0 },
      { settings },
    );
  });
  const result: Aggregates = Object.assign({}, ...(await Promise.all(answers)).flat());
  return definitions.map(({ name, rows = {} }) => {
    const [of = 0, fixed = [], others = {}] = result[`table ${name}`] ?? [];
    const shown = Object.keys(rows).map((label, index) => [label, fixed[index] ?? 0] as const);
    return { of, counts: new Map([...shown, ...Object.entries(others)]) };
  });
}

const rounded = (value: number | null) => value && Math.round(value * 1e4) / 1e4;
const percentIn = ({ of, counts }: Tally, label: string) =>
  of ? (100 * (counts.get(label) ?? 0)) / of : null;

function tableOf(definition: TableDefinition, now: Tally, before: Tally | undefined): SurveyTable {
  const { name, title, paper = null, base, rows: fixedRows = {}, sorted } = definition;
  const hosts = (label: string, tally = now) => tally.counts.get(label) ?? 0;
  const fixed = Object.keys(fixedRows);
  // What has vanished since the earlier scan, or since 2013, is a finding too.
  const former =
    before?.counts.keys() ??
    Object.entries(published[name] ?? {}).flatMap(([label, share]) => (share ? label : []));
  const others = [...new Set([...now.counts.keys(), ...former])]
    .filter((label) => !fixed.includes(label))
    .sort((a, b) => (sorted ? 0 : hosts(b) - hosts(a)) || a.localeCompare(b, "en", { numeric: true }));
  const isEmptyUnknown = (label: string) =>
    label.toLowerCase().endsWith(UNKNOWN.toLowerCase()) && hosts(label) + hosts(label, before) === 0;
  const rows = [...fixed.filter((label) => !isEmptyUnknown(label)), ...others].map((label): SurveyRow => {
    const percent = percentIn(now, label);
    const row = { label, hosts: hosts(label), percent: rounded(percent) };
    if (!before) return published[name] ? { ...row, percent_2013: published[name][label] ?? null } : row;
    const earlier = percentIn(before, label);
    const change = percent === null || earlier === null ? null : rounded(percent - earlier);
    return { ...row, hosts_before: hosts(label, before), percent_before: rounded(earlier), change };
  });
  return {
    name,
    title,
    paper,
    of: now.of,
    of_before: before?.of,
    base: base?.[1] ?? "hosts scanned in full",
    rows,
  };
}

export async function surveyReport(store: Store, question: SurveyQuestion): Promise<SurveyReport> {
  const { against, shared, top, trusted } = question;
  const definitions = definitionsOf(question.tables);
  if (shared && !against)
    throw new QuestionError("Hosts are shared by two scans. Name the other with --against.");
  const scans = await listScans(store);
  const current = scanNamed(scans, question.scan);
  const earlier = against ? earlierScan(scans, current, against) : undefined;
  const [now, before] = await Promise.all([
    tally(store, definitions, question, current, earlier),
    earlier && tally(store, definitions, question, earlier, current),
  ]);
  const named = ({ scan, started }: Scan) =>
    `"${scan}"${scan.startsWith(started.slice(0, 10)) ? "" : ` of ${started.slice(0, 10)}`}`;
  const caption = [
    `Scan ${named(current)}${earlier ? `, against ${named(earlier)}` : ""}`,
    top && `ranks up to ${top}`,
    trusted && "hosts with a trusted chain",
    shared && "hosts scanned in full both times",
  ];
  const unfinished = [current, earlier].filter((scan) => scan?.finished === false);
  return {
    scan: current.scan,
    against: earlier?.scan ?? null,
    caption: caption.filter(Boolean).join("; "),
    warnings: unfinished.map(
      (scan) => `The scan "${scan?.scan}" has not finished, so it leans to the start of its list.`,
    ),
    tables: definitions.map((definition, index) => tableOf(definition, now[index] as Tally, before?.[index])),
  };
}
