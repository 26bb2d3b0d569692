import type { Store } from "../../store/store.ts";
import { MIN_RTT_MS, tripRatios } from "../queries/measures.ts";
import type { Question } from "../question/question.ts";
import { COUNT_QUANTILES, countTrips } from "../statistics/count-trips.ts";
import { quantiles } from "../statistics/quantiles.ts";
import { framed, timeInWords } from "./answer.ts";
import { bytesIn } from "./chains.ts";
import { disturbedWarnings } from "./checks/clocks.ts";
import { resolveSingles } from "./resolve.ts";
import { timedGroups } from "./timed-groups.ts";
import { causeOf, fewestTrips } from "./trip-causes.ts";
import { type Grouped, toShare, type View } from "./view.ts";

export interface RoundTripRow extends Grouped {
  n: number;
  /** Null where the timings do not settle it. */
  round_trips: number | null;
  /** Quartiles of a timing divided by its impression's round trip. */
  ratio_p25: number | null;
  ratio_p50: number | null;
  ratio_p75: number | null;
  /** The likely cause of a count that is not the protocol's usual one, or "unclear". */
  note: string;
}

export async function roundTrips(store: Store, question: Question): Promise<View<RoundTripRow>> {
  const { scope, metric } = await resolveSingles(store, { ...question, weights: "none" });
  const measure = tripRatios(scope.question);
  const [{ frame, groups }, detailed, warnings] = await Promise.all([
    timedGroups(scope, ["browser"], { measure }),
    timedGroups(scope, ["browser"], { measure, keep: ["study", "definition", "link", "initcwnd"] }),
    disturbedWarnings(scope),
  ]);
  // Where a row pools several kinds of handshake, the commonest explains its count.
  const commonest = new Map(
    detailed.groups.toSorted((x, y) => x.n - y.n).map(({ head, key }) => [JSON.stringify(head), key]),
  );
  const counted = groups.map(({ head, timed, n }) => {
    const { study, definition = "", link, initcwnd } = commonest.get(JSON.stringify(head)) ?? {};
    const arms = frame.studies
      .flatMap(({ name, arms }) => (name === study ? arms : []))
      .filter(({ id }) => id === head.suite);
    const arm = arms.find((own) => own.definition === definition) ?? arms[0];
    const handshake = arm && {
      ...{ arm, metric, chainBytes: bytesIn(scope.chains.get(definition)) },
      ...{ initcwnd: Number(initcwnd), relayed: link === "relay" },
    };
    const ratios = quantiles(timed, COUNT_QUANTILES).map((ratio) => ratio / 100);
    return { head, n, ratios, handshake, mayBeNone: handshake && fewestTrips(handshake) === 0 };
  });
  const rows = counted.map((row) => {
    const { head, n, ratios, handshake } = row;
    const [, low, median, high] = ratios;
    const trips = countTrips(
      row,
      counted.filter((other) => other.head.group === head.group),
    );
    return {
      ...head,
      n,
      round_trips: trips,
      ratio_p25: toShare(low),
      ratio_p50: toShare(median),
      ratio_p75: toShare(high),
      note: trips === null ? "unclear" : handshake ? causeOf(handshake, trips) : "",
    };
  });
  return framed(scope, {
    name: "round-trips",
    title: `${timeInWords(scope.question)}, in round trips`,
    rows,
    lack: `No selected impression has a known round trip of ${MIN_RTT_MS} ms or more.`,
    ...frame,
    warnings: rows.length > 0 ? warnings : [],
  });
}
