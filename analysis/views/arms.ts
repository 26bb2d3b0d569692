/** The arms that a source holds: their labels, colours and order, and which to compare by default. */

import { printable } from "../../common/text/tables.ts";
import type { Study } from "../../study/study.ts";
import { suites } from "../../study/suites.ts";
import { filterOn } from "../queries/cells.ts";
import { conditionsOf, readSettings } from "../queries/conditions.ts";
import { remembered } from "../queries/remembered.ts";
import { QuestionError, type Selection } from "../question/question.ts";
import { type Scope, shardsOf } from "../question/scope.ts";
import { catalogueColours, palette } from "./palette.ts";
import type { ArmStyle } from "./view.ts";

/** The distinct values of some expressions, over the rows that `filters` keep. A row's versions share their viewer and arms. */
export function distinctRows(
  scope: Scope,
  expressions: string[],
  filters: Selection = {},
): Promise<string[][]> {
  const { filters: where, params } = conditionsOf({ ...filters, source: scope.source ?? undefined });
  return remembered(scope, [expressions, where, params], async () => {
    if (!scope.source) return [];
    const named = expressions.map((sql, place) => `${sql} AS value_${place}`);
    const answers = (await shardsOf(scope)).map(({ node, table }) =>
      node.query<Record<string, string>>(`SELECT DISTINCT ${named} FROM ${table} WHERE ${where}`, params, {
        settings: readSettings,
      }),
    );
    const rows = (await Promise.all(answers)).flat().map((row) => JSON.stringify(Object.values(row)));
    return [...new Set(rows)].sort().map((row) => JSON.parse(row));
  });
}

/** The distinct values of an expression over all the source's rows. */
export const distinct = async (scope: Scope, expression: string): Promise<string[]> =>
  (await distinctRows(scope, [expression])).flat();

/** Each selected study with each arm that it has probed. */
const probedArms = (scope: Scope) =>
  distinctRows(scope, ["study", "arrayJoin(probe.suite)"], { study: scope.question.study });

/** The states of the studies named, newest first. Imported data has none, whatever its name. */
export function studiesNamed(scope: Scope, names: readonly (string | undefined)[]): Study[] {
  const wanted = filterOn(scope.question, ["revision"]);
  return scope.revisions
    .filter(
      ({ revision, study }) =>
        scope.source !== "imported" && names.includes(study.name) && wanted({ revision }),
    )
    .map(({ study }) => study);
}

export async function selectedStudies(scope: Scope): Promise<Study[]> {
  if (!scope.source || scope.source === "imported") return [];
  const wanted = filterOn(scope.question, ["study"]);
  return studiesNamed(
    scope,
    (await distinct(scope, "study")).filter((study) => wanted({ study })),
  );
}

/** The studies' arms in their order, then any other that they probed if one of `needed` is not among them. */
export async function armsOf(scope: Scope, studies: Study[], needed: readonly string[]): Promise<ArmStyle[]> {
  const labels = new Map<string, string>();
  for (const { id, label } of studies.flatMap((study) => study.arms))
    if (!labels.has(id)) labels.set(id, label);
  if (labels.size === 0 || needed.some((id) => !labels.has(id))) {
    const found = (await probedArms(scope)).map(([, id]) => id as string).sort();
    for (const id of [...[...suites.keys()].filter((known) => found.includes(known)), ...found]) {
      if (!labels.has(id)) labels.set(id, suites.get(id)?.label ?? id);
    }
  }
  const taken = [...labels.keys()].map((id) => catalogueColours.get(id));
  const free = [...palette.keys()].filter((colour) => !taken.includes(colour));
  const texts = [...labels.values()];
  // An A/A arm is its twin's configuration, so it has its twin's colour.
  const twins = new Map(studies.flatMap(({ control }) => (control ? [[control.b, control.a]] : [])));
  const custom = [...labels.keys()].filter((id) => !catalogueColours.has(id) && !twins.has(id));
  const colourOf = (id: string) =>
    catalogueColours.get(id) ?? free[custom.indexOf(id)] ?? Math.max(0, custom.indexOf(id)) % palette.length;
  return [...labels].map(([id, label]) => ({
    id,
    label: printable(texts.indexOf(label) === texts.lastIndexOf(label) ? label : id),
    colour: colourOf(twins.get(id) ?? id),
  }));
}

export interface Pairing {
  studies: Study[];
  arms: ArmStyle[];
  /** Missing while there are too few arms. */
  a?: string;
  b?: string;
  margin: number;
}

/** The selected studies less those that lack one of the two arms, if any does. */
export async function studiesWithPair(
  scope: Scope,
  { studies, a, b }: Pairing,
): Promise<string[] | undefined> {
  const hasBoth = ({ arms }: Study) => [a, b].every((id) => arms.some((arm) => arm.id === id));
  const having = studies.filter(hasBoth).map(({ name }) => name);
  const lacking = studies.map(({ name }) => name).filter((name) => !having.includes(name));
  if (having.length === 0 || lacking.length === 0) return;
  const wanted = filterOn(scope.question, ["study"]);
  return (await distinct(scope, "study")).filter((study) => wanted({ study }) && !lacking.includes(study));
}

export const DEFAULT_MARGIN_MS = 1;

/** The arms that a question names, or else those of the study's main comparison, or else the first two. */
export async function pairingOf(scope: Scope): Promise<Pairing> {
  const { question } = scope;
  const studies = await selectedStudies(scope);
  const arms = await armsOf(
    scope,
    studies,
    [question.a, question.b].flatMap((id) => id ?? []),
  );
  const ids = arms.map(({ id }) => id);
  const named = (word: string, field: string) => {
    const id = ids.find((id) => id === word) ?? ids.find((id) => id.toLowerCase() === word.toLowerCase());
    if (id) return id;
    const cure =
      ids.length > 0
        ? `Use one of: ${ids.join(", ")}.`
        : "It has no measurements: run a study, or import a file.";
    throw new QuestionError(
      printable(`The ${scope.source ? `${scope.source} data` : "store"} has no arm "${word}". ${cure}`),
      field,
    );
  };
  const chosenA = question.a && named(question.a, "a");
  const chosenB = question.b && named(question.b, "b");
  // With several studies or data sets, the other arm must come from one that has the chosen arm.
  const home = studies.find((study) => study.arms.some(({ id }) => id === (chosenA || chosenB)));
  const { comparison, control } = home ?? studies[0] ?? {};
  const probed = studies.length > 0 ? [] : await probedArms(scope);
  const beside = (arm?: string) => {
    const homes = probed.flatMap(([study, id]) => (id === arm ? study : []));
    const near = probed.flatMap(([study, id]) => (homes.includes(study) ? id : []));
    return [...(home?.arms.map(({ id }) => id) ?? ids.filter((id) => near.includes(id))), ...ids];
  };
  const a = chosenA || [comparison?.a, control?.a, ...beside(chosenB)].find((id) => id && id !== chosenB);
  const b = chosenB || [comparison?.b, ...beside(a)].find((id) => id && id !== a);
  if (a && a === b)
    throw new QuestionError(printable(`"${a}" is on both sides. Name two different arms.`), "b");
  return { studies, arms, a, b, margin: question.margin ?? comparison?.margin_ms ?? DEFAULT_MARGIN_MS };
}
