import { Deck } from "../../study/deck.ts";
import { planProbes } from "../../study/plan.ts";
import { probeBytes } from "../../study/probe-needs.ts";
import type { Study } from "../../study/study.ts";

/** A connection to the collector, and the plan. */
const PLAN_BYTES = 9000;
/** A beacon has its headers and token, and repeats every result so far. */
const [BEACON_BYTES, RESULT_BYTES] = [700, 130];
const DEALS_AN_ARM = 3;

/** The most that an impression asks of a viewer: its probes, and an estimate of its traffic without the banner. */
export function impressionCost(study: Study): { probes: number; kb: number; mostKb: number } {
  // Seeded, so that the notice says the same each time.
  let seed = 1;
  const random = () => {
    seed = (seed * 48_271) % 0x7fffffff;
    return seed / 0x7fffffff;
  };
  const deck = new Deck(study, false, random);
  const plans = Array.from({ length: DEALS_AN_ARM * study.arms.length }, () =>
    planProbes(study, deck.deal(study.arms)),
  );
  const kbWith = (handshakes: number) => {
    const bytes = plans.map((plan) =>
      plan.reduce(
        (sum, { arm }, position) =>
          sum + handshakes * probeBytes(arm) + BEACON_BYTES + (position + 1) * RESULT_BYTES,
        PLAN_BYTES,
      ),
    );
    return Number((Math.max(...bytes) / 1000).toPrecision(2));
  };
  return {
    probes: Math.max(...plans.map(({ length }) => length)),
    kb: kbWith(1),
    // Where Chromium blocks third-party cookies, it opens a second connection for each frame, and never uses it.
    mostKb: kbWith(study.method === "iframe" ? 2 : 1),
  };
}
