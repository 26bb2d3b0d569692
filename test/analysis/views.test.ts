// The rules of measurement, on rows small enough to work out by hand. Each test has its own study.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { toText } from "../../analysis/output/text.ts";
import { views } from "../../analysis/views/all.ts";
import { openStore } from "../../store/open.ts";
import { loadStudy } from "../../study/file/load.ts";
import { insertImpressions } from "../insert-impressions.ts";
import { scratchFolder } from "../scratch.ts";
import { fields, impression, probe, times } from "./made-rows.ts";

const store = await openStore(scratchFolder());
after(() => store.close());

/** Stores rows, and gives a way to ask about their study. */
async function given(rows, settings) {
  const { study, hour } = rows[0];
  await insertImpressions(store, rows);
  if (settings) {
    const declared = JSON.stringify({ ...loadStudy("default"), name: study, ...settings });
    await store.insert("revisions", [{ study, revision: "r1", loaded: hour, settings: declared }]);
  }
  return (name, question) =>
    views[name](store, { source: "field", study: [study], intervals: "fixed", ...question });
}
const [A, TWIN, B] = ["tls13-x25519", "tls13-x25519-aa", "tls13-mlkem"];
const pair = (study, a, b, more) => impression(study, [probe(A, a), probe(B, b)], more);

test("only ok probes of unflagged impressions count, and a missing timing is not zero", async () => {
  const flags = ["bot", "hosting", "seen", "coarse_clock", "overloaded", "intercepted"];
  const ask = await given([
    ...[10, 20, 30, 40].map((ms) =>
      impression("rules", [probe("a", ms + 100, { cold: true }), probe("a", ms)]),
    ),
    ...["refused", "timed_out", "reused", "abandoned", "blocked"].map((end) =>
      impression("rules", [probe("a", end)]),
    ),
    impression("rules", [probe("a", 83, { tls: null, connect: 83 })], { seen: null }),
    impression("rules", [probe("a", 500, { outcome: "hidden" })]),
    ...flags.map((flag) => impression("rules", [probe("a", 1000)], { [flag]: true })),
  ]);
  assert.deepEqual(fields(await ask("percentiles"), "cold", "n", "p10", "p50", "attempted", "failure_rate"), [
    [false, 4, 13, 25, 8, 0.25],
    [true, 4, 113, 125, 4, 0],
  ]);
  assert.deepEqual(fields(await ask("percentiles", { metric: "connect" }), "n", "p50")[0], [5, 80]);
  assert.deepEqual(fields(await ask("percentiles", { include: ["hidden", "bot"] }), "n", "p90")[0], [6, 750]);
  const funnel = Object.fromEntries(
    fields(await ask("funnel"), "stage", "reason", "count").map(([s, r, n]) => [`${s} ${r}`, n]),
  );
  assert.deepEqual(
    [
      "impressions all",
      "impressions repeat_viewer",
      "impressions kept",
      "probes all",
      "probes missing",
      "probes counted",
    ].map((step) => funnel[step]),
    [17, 1, 11, 15, 1, 8],
  );
});

test("a later beacon replaces an earlier one, and a replay counts once", async () => {
  const early = pair("late", 10, "abandoned", { progress: 2 });
  const late = pair("late", 10, 30, { id: early.id });
  await given([early]);
  await given([late]);
  const ask = await given([late, early]);
  assert.deepEqual(fields(await ask("percentiles"), "suite", "n"), [
    [A, 1],
    [B, 1],
  ]);
});

test("studies, methods, engines and definitions are apart unless pooled", async () => {
  const ask = await given([
    impression("apart", [probe("a", 10), probe("b", 15)]),
    impression("apart", [probe("a", 20, { definition: "d2" }), probe("b", 15)]),
    impression("apart", [probe("a", 30, { definition: "d3", engine: "caddy" }), probe("b", 15)]),
    impression("apart", [probe("a", 40)], { method: "fetch" }),
    impression("apart-2", [probe("a", 50)]),
  ]);
  const medians = async (pool) =>
    fields(await ask("percentiles", { study: ["apart", "apart-2"], suite: ["a"], pool }), "p50")
      .flat()
      .sort();
  assert.deepEqual(await medians([]), [10, 20, 30, 40, 50]);
  assert.deepEqual(await medians(["definition"]), [15, 30, 40, 50]);
  assert.deepEqual(await medians(["engine", "method"]), [25, 50]);
  assert.deepEqual(await medians(["engine", "method", "study"]), [30]);
  const labels = fields(await ask("percentiles", { method: ["iframe"] }), "label").flat();
  assert.deepEqual(labels.sort(), ["a [caddy d3]", "a [node d1]", "a [node d2]", "b"]);
  for (const name of ["compare", "differences"]) {
    assert.deepEqual(fields(await ask(name, { a: "a", b: "b" }), "a_definition", "median_diff").sort(), [
      ["d1", 5],
      ["d2", -5],
      ["d3", -15],
    ]);
  }
});

test("filters take any letter case, and text stays text", async () => {
  const odd = "x'); DROP TABLE impressions; --\\";
  const ask = await given([
    pair("filters", 10, 10, { country: "DE", rtt: 24.9, browser_version: 155 }),
    pair("filters", 20, 20, { campaign: odd, rtt: 25, hour: Date.parse("2026-09-02T23:00Z") / 1000 }),
    pair("filters", 40, 40, {
      browser: "Édge",
      browser_version: 155,
      rtt: null,
      hour: Date.parse("2026-09-03") / 1000,
    }),
  ]);
  for (const [question, median] of [
    [{ country: ["de"] }, 10],
    [{ country: ["Unknown"] }, 30],
    [{ campaign: [odd] }, 20],
    [{ browser: ["éDGE"] }, 40],
    [{ browser_version: ["chrome 155"] }, 10],
    [{ browser: ["Édge"], browser_version: ["155"] }, 40],
    [{ rtt_band: ["25-50"] }, 20],
    [{ rtt_band: ["unknown"] }, 40],
    [{ from: "2026-09-02", to: "2026-09-02" }, 20],
    [{ from: "2026-09-02" }, 30],
    [{ from: "1900-01-01", to: "2200-01-01" }, 20],
    [{ day: ["2026-09-01", "2026-09-03"] }, 25],
  ]) {
    assert.equal(
      (await ask("percentiles", { by: [], ...question })).rows[0]?.p50,
      median,
      JSON.stringify(question),
    );
  }
  for (const [question, reason] of [
    [
      { os: ["BeOS"], browser: ["Chrome"], browser_version: ["155"] },
      /filters\. OS is never BeOS: the data has Linux\.$/,
    ],
    [{ from: "2027-01-01" }, /runs from 2026-09-01 to 2026-09-03/],
    [{ country: ["DE"], browser: ["Édge"] }, /not the same ones/],
  ]) {
    assert.match((await ask("percentiles", question)).warnings[0], reason);
  }
});

test("a comparison pairs within impressions, leaves cold probes out, and counts the unfinished", async () => {
  const ask = await given([
    ...times(10, (index) => {
      const base = 100 * (index + 1);
      return impression("pairs", [
        probe(A, 9000, { cold: true }),
        probe(B, base + (index < 7 ? index : 60)),
        probe(A, base),
      ]);
    }),
    pair("pairs", 10, "timed_out"),
    pair("pairs", 10, "refused"),
    pair("pairs", "timed_out", 10),
    pair("pairs", 10, "abandoned"),
    pair("pairs", "refused", "refused"),
  ]);
  const view = await ask("compare", { a: A, b: B.toUpperCase() });
  assert.deepEqual(
    fields(view, "n", "median_diff", "ci_low", "ci_high", "mean_diff", "slowed_share", "p75_diff"),
    [[10, 4.5, 0.5, 60.5, 20.1, 0.3, 46.5]],
  );
  assert.deepEqual(fields(view, "median_percent", "only_a", "only_b", "timed_out_b", "verdict"), [
    [0.815, 2, 1, 1, "slower"],
  ]);
  assert.deepEqual(fields(await ask("compare", { a: B, b: A }), "median_diff", "sped_share", "verdict"), [
    [-4.5, 0.3, "faster"],
  ]);
  assert.deepEqual(fields(await ask("first-contact"), "suite", "n", "median_diff"), [[A, 10, 8450]]);
  await assert.rejects(
    ask("compare", { a: A, b: "nonesuch" }),
    /no arm "nonesuch". Use one of: .*tls13-mlkem/,
  );
  await assert.rejects(ask("compare", { a: A, b: A }), /both sides/);
});

test("too few pairs give no interval, and say so", async () => {
  const ask = await given(times(5, (index) => pair("few", 10, 50 + index)));
  const [row] = (await ask("compare", { a: A, b: B })).rows;
  assert.deepEqual(
    [row.median_diff, row.ci_low, row.mean_low, row.slowed_low, row.verdict],
    [42, null, null, null, "inconclusive"],
  );
  assert.match(row.sentence, /Too few pairs/);
});

test("a sentence says who could not finish, and what equivalence still lacks", async () => {
  const ask = await given([
    ...times(20, (index) => pair("said", 50, index % 2 ? 50.1 : 49.9)),
    ...times(10, () => pair("said", 50, "refused", { browser: "Safari" })),
  ]);
  const [everyone] = (await ask("compare", { a: A, b: B })).rows;
  assert.match(everyone.sentence, /fails more than .* by 33.3 points.* refused in 10 of 30 impressions/);
  const [chrome] = (await ask("compare", { a: A, b: B, browser: ["Chrome"] })).rows;
  assert.match(chrome.sentence, /within 1 ms, but equivalence also needs the mean/);
  const text = toText(await ask("compare", { a: A, b: B, browser: ["Safari"] }));
  assert.match(text, /was refused in all 10 impressions/);
  assert.doesNotMatch(text, /median/);
  const lines = toText(await ask("quality"), 60).split("\n");
  assert.deepEqual(
    lines.filter((line) => line.length > 60),
    [],
  );
});

test("time-outs that would change the verdict are warned of", async () => {
  const ask = await given([
    ...times(30, () => pair("timeouts", 50, 45)),
    ...times(60, () => pair("timeouts", "refused", 45)),
    ...times(70, () => pair("timeouts", 50, "timed_out")),
  ]);
  const view = await ask("compare", { a: A, b: B });
  assert.deepEqual(fields(view, "verdict", "verdict_with_timeouts"), [["faster", "slower"]]);
  assert.match(view.warnings[0], /from faster to slower/);
  assert.match((await ask("quality")).warnings.join(), /Time-outs/);
});

test("a verdict allows for the other groups shown", async () => {
  const ask = await given(
    ["DE", "FR", "US"].flatMap((country) => times(7, (index) => pair("many", 50, 55 + index, { country }))),
  );
  assert.equal((await ask("compare", { a: A, b: B, country: ["DE"] })).rows[0].verdict, "slower");
  const [row] = (await ask("compare", { a: A, b: B, by: ["country"] })).rows;
  assert.deepEqual([row.ci_low, row.comparisons, row.verdict], [4.5, 3, "inconclusive"]);
});

test("a study's comparison and margin are the defaults, and results are interim until its target", async () => {
  const rows = (count) => times(count, (index) => pair("declared", 50, 52 + (index % 2)));
  const ask = await given(rows(999), { comparison: { a: A, b: B, margin_ms: 5, target_pairs: 1000 } });
  const early = await ask("compare", { intervals: undefined });
  assert.deepEqual(fields(early, "baseline", "suite", "verdict", "interim"), [[A, B, "equivalent", true]]);
  assert.deepEqual(early.interim, { pairs: 999, target: 1000 });
  assert.deepEqual([early.intervals, early.a, early.b, early.margin], ["sequential", A, B, 5]);
  assert.match(early.settled.sentence, /settled: equivalent. The study can stop, unless up to 0.\d+ points/);
  assert.match((await ask("percentiles")).caption, /Interim/);
  await given([pair("declared", 50, 52, { country: "IS" })]);
  const late = await ask("compare", { country: ["IS"], intervals: undefined });
  assert.deepEqual([late.interim, late.intervals, late.settled], [null, "fixed", null]);
  assert.match((await ask("differences")).settled.sentence, /reached its target.* hold for one look/);
  assert.equal((await ask("compare", { margin: 1 })).rows[0].verdict, "slower");
});

test("the quality checks find a biased A/A pair, a slow position and a fixed order", async () => {
  const statuses = async (ask) => Object.fromEntries(fields(await ask("quality"), "check", "status"));
  const shuffled = (study, cost) =>
    times(120, (index) => {
      const order = index % 2 ? [A, TWIN] : [TWIN, A];
      return impression(
        study,
        order.map((suite, place) => probe(suite, 50 + (index % 7) + cost(suite, place))),
      );
    });
  const clean = await statuses(
    await given(
      shuffled("clean", () => 0),
      {},
    ),
  );
  assert.deepEqual(new Set(Object.values(clean)), new Set(["ok"]));
  const biased = await statuses(
    await given(
      shuffled("biased", (suite) => (suite === TWIN ? 4 : 0)),
      {},
    ),
  );
  assert.deepEqual([biased["A/A"], biased.Position], ["warning", "ok"]);
  const warming = await given(
    shuffled("warming", (_, place) => (place === 0 ? 6 : 0)),
    {},
  );
  assert.deepEqual(fields(await warming("position"), "position", "effect"), [
    [0, 6],
    [1, -6],
  ]);
  assert.equal((await statuses(warming)).Position, "warning");
  const fixed = await statuses(await given(times(40, (index) => pair("fixed", 5, 6, { bot: index < 30 }))));
  assert.deepEqual([fixed["A/A"], fixed.Position, fixed.Exclusions], ["unknown", "warning", "warning"]);
});

test("the funnel splits failures by what the endpoints saw, and counts a replayed tally once", async () => {
  const rows = [
    pair("funnel", 10, "refused"),
    pair("funnel", "timed_out", "refused"),
    pair("funnel", 10, 10),
  ];
  const ask = await given(rows);
  const shared = { source: "field", study: "funnel", hour: rows[0].hour };
  const attempt = (row, position, failure) => ({ ...shared, id: String(row.id), position, failure });
  await store.insert("attempts", [
    attempt(rows[0], 1, "stalled"),
    attempt(rows[0], 1, "no_shared_parameters"),
    attempt(rows[1], 0, "stalled"),
    attempt(rows[2], 0, "client_alert"),
  ]);
  for (const id of [1, 1, 2])
    await store.insert("tallies", [{ ...shared, id, route: "plan", reason: "busy", count: 4 }]);
  const steps = async (stage, question) =>
    fields(await ask("funnel", question), "stage", "reason", "count").flatMap(([own, ...step]) =>
      own === stage ? [step] : [],
    );
  assert.deepEqual(await steps("failures"), [
    ["all", 3],
    ["never_arrived", 1],
    ["no_shared_parameters", 1],
    ["stalled", 1],
  ]);
  assert.deepEqual(await steps("requests"), [
    ["all", 11],
    ["busy", 8],
    ["planned", 3],
  ]);
  assert.deepEqual(await steps("requests", { browser: ["Chrome"] }), []);
});

test("a budget turns pairs into billed impressions and money", async () => {
  const ask = await given(
    times(200, (index) => pair("budget", 100, index % 2 ? "abandoned" : 50.1 + index / 2)),
  );
  const [row] = (await ask("budget", { a: A, b: B, difference: 2, billed: 1000, spend: 3 })).rows;
  // The differences are uniform over 99 ms, so the median's standard error is 49.5 ms over the root of n.
  // A verdict takes 2.241 of those, and a power of 0.8 another 0.842.
  // The exact sign test is discrete, and needs a few per cent more than that normal approximation.
  const excess = row.pairs_needed / ((3.083 * 49.5) / 1.95) ** 2 - 1;
  assert(excess > 0 && excess < 0.03, String(row.pairs_needed));
  assert.deepEqual(
    [row.impressions_needed, row.impressions_more, row.cost],
    [row.pairs_needed * 10, row.pairs_needed * 10 - 1000, (row.pairs_needed * 3) / 100],
  );
  assert.match((await ask("budget", { a: A, b: B })).warnings[0], /Without the billed count/);
});

test("a budget allows for the study's weights, as the verdict will", async () => {
  const viewers = (count, device) =>
    times(count, (index) => pair("weighted-budget", 100, 50.1 + (index % 100), { device }));
  const rows = [
    { values: ["desktop"], weight: 0.3 },
    { values: ["mobile"], weight: 0.7 },
  ];
  const population = { name: "people.csv", dimensions: ["device"], rows };
  const ask = await given([...viewers(400, "desktop"), ...viewers(100, "mobile")], { population });
  const question = { a: A, b: B, difference: 2, billed: 1000 };
  const [weighted, plain] = [
    await ask("budget", question),
    await ask("budget", { ...question, weights: "none" }),
  ];
  // Both devices have the same noise, so only Kish's factor is left, to within the 1 ms steps of these timings.
  const factor = 0.3 ** 2 / 0.8 + 0.7 ** 2 / 0.2;
  const ratio = weighted.rows[0].impressions_needed / plain.rows[0].impressions_needed;
  assert(Math.abs(ratio / factor - 1) < 0.06, String(ratio));
  assert(weighted.rows[0].breakage_pairs > factor * plain.rows[0].breakage_pairs);
  assert.deepEqual([weighted.weights.name, plain.weights], ["people.csv", null]);
  await assert.rejects(ask("budget", { spread: 5, weights: population }), /either --spread or --weights/);
});

test("several sources need a choice, and imported data needs no study, position or round trip", async () => {
  const bare = { definition: "", engine: "" };
  const rows = times(8, (index) => ({
    ...impression("declared", [], { source: "imported", method: "", revision: "", rtt: null }),
    probes: [probe("mine", 10, bare), probe("yours", 20 + index, bare)],
  }));
  await given([pair("sources", 1, 2), ...rows]);
  await assert.rejects(views.percentiles(store, {}), /field and imported data. Choose one with --source/);
  for (const view of Object.values(views))
    assert.match(
      (await view(store, { source: "imported" })).caption,
      /^Source: imported( · Margin: 1 ms)?( · Fixed-sample intervals)?$/,
    );
  const view = await views.compare(store, { source: "imported" });
  assert.deepEqual(fields(view, "baseline", "suite", "median_diff", "slowed_share"), [
    ["mine", "yours", 13.5, null],
  ]);
});

test("a caption says that the lab's Safari is not Safari", async () => {
  await given([pair("lab", 1, 2, { source: "lab", browser: "Safari" })]);
  const caption = async (question) => (await views.support(store, { source: "lab", ...question })).caption;
  assert.match(await caption(), /Safari is WebKitGTK/);
  assert.doesNotMatch(await caption({ browser: ["Chrome"] }), /WebKitGTK/);
});

test("only the first abandoned probe loses a viewer, and our own faults are no arm's", async () => {
  const ordered = (...probes) => impression("leaving", probes);
  const ask = await given([
    ...times(10, () => pair("leaving", 10, 10)),
    ...times(3, () => ordered(probe(B, "abandoned"), probe(A, "abandoned"))),
    ordered(probe(A, "abandoned"), probe(B, "abandoned")),
    ...times(2, () => pair("leaving", 10, "abandoned")),
    pair("leaving", "refused", "timed_out"),
    pair("leaving", "reused", "refused"),
    // These say nothing of the pair.
    ordered(probe(A, "abandoned", { cold: true }), probe(B, "abandoned"), probe(A, "abandoned")),
    ordered(probe("other", "abandoned"), probe(B, "abandoned"), probe(A, "abandoned")),
    ordered(probe(A, "refused")),
    pair("leaving", "unreported", "unreported"),
    ...["unvouched", "not_served", "no_quic"].map((end) => pair("leaving", "refused", end)),
  ]);
  for (const name of ["compare", "differences"]) {
    const [row] = (await ask(name, { a: A, b: B, suite: [B] })).rows;
    assert.deepEqual([row.tried, row.left_a, row.left_b], [18, 1, 5]);
    // B was reached 20 times and A 18. Of the 18 tried, B alone failed in one.
    assert(Math.abs(row.breakage_diff - (5 / 20 + 1 / 18 - 1 / 18)) < 1e-6);
    assert(Math.abs(row.breakage_a - 2 / 18) < 1e-6);
  }
});

test("sites, links and initial windows are apart unless pooled, and an answer names its link", async () => {
  const lab = { source: "lab", link: "packet", link_rtt: 100, initcwnd: 10 };
  const ask = await given([
    pair("links", 10, 11, lab),
    pair("links", 10, 12, { ...lab, initcwnd: 30 }),
    pair("links", 10, 13, { ...lab, loss: 0.5 }),
    pair("links", 10, 14, { ...lab, site: "oslo" }),
    pair("links", 10, 15, { ...lab, link: "relay" }),
  ]);
  const compare = (more) => ask("compare", { source: "lab", intervals: undefined, ...more });
  const all = await compare();
  assert.deepEqual([all.rows.length, all.keys], [5, ["site", "link", "loss", "initcwnd"]]);
  assert.match(all.warnings.join(), /relay.*cannot show/);
  assert.equal((await compare({ pool: ["link"] })).rows.length, 3);
  assert.deepEqual(fields(await compare({ pool: ["link", "site", "initcwnd"] }), "n", "intervals"), [
    [5, "fixed"],
  ]);
  const lossy = await compare({ loss: ["0.5"] });
  assert.deepEqual(
    [lossy.link, lossy.warnings],
    ["packet, 100 ms round trip, 0.5% loss, initial window 10", []],
  );

  const older = await given([pair("older", 10, 15, { source: "lab", revision: "r1" })], {
    link: "relay, 100 ms round trip",
  });
  const view = await older("percentiles", { source: "lab" });
  assert.match(view.caption, /Link: relay, 100 ms round trip/);
  assert.match(view.warnings.join(), /cannot show/);
});

test("a study that lacks one of the two arms does not frame their comparison", async () => {
  const lab = (link_rtt) => ({ source: "lab", link: "packet", link_rtt });
  const arms = loadStudy("default").arms.filter(({ id }) => id !== B);
  await given([impression("lacking", [probe(A, 10)], lab(50))], { arms });
  const ask = await given([pair("having", 10, 15, lab(170))], {});
  const view = await ask("compare", { source: "lab", study: ["lacking", "having"], a: A, b: B });
  assert.deepEqual([view.studies, view.link, view.rows.length], [["having"], "packet, 170 ms round trip", 1]);
});

test("arms of different transports are compared on the first byte", async () => {
  const { arms } = loadStudy("default");
  const ask = await given(
    [impression("quic", [probe(A, 50, { first_byte: 150 }), probe(B, 51, { first_byte: 101 })])],
    { arms: arms.map((arm) => (arm.id === B ? { ...arm, transport: "quic" } : arm)) },
  );
  for (const name of ["compare", "differences"]) {
    const view = await ask(name, { a: A, b: B });
    assert.deepEqual([view.metric, view.rows[0].median_diff, view.warnings], ["first_byte", -49, []]);
  }
  assert.equal((await ask("compare", { a: A, b: TWIN })).metric, "tls");
  assert.deepEqual(fields(await ask("percentiles"), "p50"), [[150], [101]]);
  assert.match((await ask("percentiles", { metric: "tls" })).warnings[0], /cover different work/);
});

test("an imported data set has its own arms, whatever their names", async () => {
  const rows = (study, a, b) =>
    times(8, () => impression(study, [probe(a, 10), probe(b, 20)], { source: "imported" }));
  await given([...rows("one", "aa", "zz"), ...rows("two", "RSA, old", "new")]);
  const pairOf = async (question) => {
    const view = await views.compare(store, { source: "imported", ...question });
    return [view.a, view.b, view.rows[0]?.n];
  };
  assert.deepEqual(await pairOf({ study: ["two"] }), ["RSA, old", "new", 8]);
  assert.deepEqual(await pairOf({ study: ["one"] }), ["aa", "zz", 8]);
  assert.deepEqual(await pairOf({ b: "zz" }), ["aa", "zz", 8]);
  assert.equal((await views.differences(store, { source: "imported", b: "RSA, old" })).a, "new");
});

test("a budget gives no cost where the billed count is missing, too low or for unknown days", async () => {
  const ask = await given(
    times(100, (index) =>
      pair("billing", 50, 50 + index / 10, { hour: Date.parse(`2026-09-0${1 + (index % 5)}`) / 1000 }),
    ),
  );
  const costOf = async (more) => (await ask("budget", { a: A, b: B, cpm: 2, ...more })).rows[0].cost;
  for (const doubtful of [{}, { billed: 99 }, { billed: 200, to: "2026-09-01" }])
    assert.equal(await costOf(doubtful), null);
  for (const clear of [{ billed: 200 }, { billed: 40, to: "2026-09-01" }]) assert((await costOf(clear)) > 0);
});

test("each row is reweighted to its own part of the population, and unlisted viewers are named", async () => {
  const viewers = (count, ms, device, country) =>
    times(count, () => pair("weights", 10, ms, { device, country }));
  const ask = await given([
    ...viewers(9, 11, "desktop", "US"),
    ...viewers(1, 21, "mobile", "US"),
    ...viewers(4, 31, "desktop", "DE"),
    ...viewers(5, 99, "desktop", ""),
  ]);
  const rows = [
    [["desktop", "us"], 0.1],
    [["mobile", "us"], 0.3],
    [["desktop", "de"], 0.15],
    [["mobile", "de"], 0.45],
  ].map(([values, weight]) => ({ values, weight }));
  const weights = { name: "w.csv", dimensions: ["device", "country"], rows };
  const shown = ["n", "median_diff", "plain_mean_diff", "uncovered_share", "effective_n"];
  for (const name of ["compare", "differences"]) {
    const view = await ask(name, { a: A, b: B, weights, by: ["country"] });
    assert.deepEqual(fields(view, ...shown), [
      [10, 11, 8.5, 0, 1.8],
      [4, 21, 21, 0.75, 4],
    ]);
    assert.match(
      view.warnings.join(),
      /no weight in w.csv, and are left out: desktop and Unknown country.*Up to 75.0%/,
    );
  }
  assert.deepEqual(
    fields(await ask("compare", { a: A, b: B, weights, country: ["de"] }), "uncovered_share"),
    [[0.75]],
  );
});

test("in imported data, positions and not the order of rows say where a viewer left", async () => {
  const left = (positions) => ({
    ...impression("unordered", [], { source: "imported" }),
    probes: ["x", "y"].map((suite, place) => probe(suite, "abandoned", { position: positions[place] })),
  });
  const ask = await given([left([1, 0]), left([1, 0]), left([0, 1]), left([null, null])]);
  for (const name of ["compare", "differences"])
    assert.deepEqual(fields(await ask(name, { source: "imported" }), "left_a", "left_b"), [[1, 2]]);
});
