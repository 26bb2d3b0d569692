/** Which study and number a curve is of, where the question leaves them open. */
import { groupBy } from "../../common/group-by.ts";
import { printable } from "../../common/text/tables.ts";
import type { Arm } from "../../study/arm.ts";
import type { Study } from "../../study/study.ts";
import { curveNumbers, curveXs } from "../question/curve-numbers.ts";
import { bytesIn } from "./chains.ts";
import { rungsOf } from "./ladders.ts";
import { latestOf, type Resolved } from "./resolve.ts";
import { timedGroups } from "./timed-groups.ts";

const conditions = curveXs.flatMap((x) => curveNumbers[x].dimension ?? []);

/** The arms of every state of a study, but for its A/A twin, which would be a second point in one place. */
function armsIn(studies: Study[], name: string): Arm[] {
  const own = studies.filter((study) => study.name === name);
  const arms = own.flatMap((study) => study.arms.filter(({ id }) => id !== study.control?.b));
  return groupBy(arms, ({ id }) => id).map(({ items }) => items[0]);
}

/** The newest selected study that varies in the question's number, or else in any: then, the one with most values. */
export async function chosenCurve({ scope, studies, a }: Resolved) {
  const { question, chains } = scope;
  const everyone = { ...scope, question: { ...question, by: [], suite: undefined } };
  const { groups } = await timedGroups(everyone, [], {
    keep: ["study", "definition", ...conditions],
    warm: true,
  });
  const candidates = latestOf(studies).flatMap((study) => {
    const own = groups.filter(({ key }) => key.study === study.name).sort((x, y) => y.n - x.n);
    const probed = ({ id }: Arm) => own.filter(({ key }) => key.suite === id);
    const timings = (arm: Arm) => probed(arm).reduce((sum, { n }) => sum + n, 0);
    const arms = armsIn(studies, study.name).filter((arm) => probed(arm).length > 0);
    const wanted = question.a ? [a] : [study.comparison?.a, study.control?.a];
    const [baseline = question.a ? undefined : arms[0]] = wanted.flatMap(
      (id) => arms.find((arm) => arm.id === id) ?? [],
    );
    if (!baseline) return [];
    const bytesOf = (arm: Arm) => bytesIn(chains.get(probed(arm)[0]?.key.definition ?? ""));

    const curves = curveXs.flatMap((x) => {
      const { dimension } = curveNumbers[x];
      const rungs = rungsOf({ x, arms, baseline, chainBytes: bytesOf }).map((rung) => {
        // Where each viewer takes only some arms, few have a line's own smallest, and all have the baseline.
        const isRare = timings(arms.find(({ id }) => id === rung.reference) as Arm) < timings(baseline) / 2;
        const isOwn = !dimension && x !== "payload_kb";
        return isOwn && (question.a || isRare) ? { ...rung, reference: baseline.id } : rung;
      });
      const values = dimension ? own.flatMap(({ key }) => key[dimension] || []) : rungs.map((rung) => rung.x);
      const { size } = new Set<unknown>(values);
      // Padding changes a chain's bytes too, and is then the plainer of the two.
      const rank = x === "chain_bytes" ? 0 : size;
      return rungs.length > 0 && size > 1 ? { study: study.name, x, rank, rungs, arms, bytesOf } : [];
    });
    return curves.sort((first, second) => second.rank - first.rank);
  });

  const chosen = candidates.find(({ x }) => x === (question.x ?? x));
  const listed = (items: string[]) => printable([...new Set(items)].join(", "));
  const others = candidates.filter(({ x, study }) => x === chosen?.x && study !== chosen.study);
  const cure =
    candidates.length > 0
      ? `It varies in: ${listed(candidates.map(({ x }) => x))}.`
      : "Give an arm a list for padding_kb or payload_kb, or run the demo with a list, such as --rtt 50,100.";
  return {
    chosen,
    lack: `The selected data does not vary in ${question.x ?? "any number"} with two arms to compare. ${cure}`,
    warnings:
      others.length > 0
        ? [
            `This is the newest study with such a curve. Choose another with --study: ${listed(others.map(({ study }) => study))}.`,
          ]
        : [],
  };
}
