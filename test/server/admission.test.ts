// Who counts: liars, floods, old tags and second slots; and failures that are our own.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { views } from "../../analysis/views/all.ts";
import { SiteState } from "../../server/collector/site-state.ts";
import { openStore } from "../../store/open.ts";
import { followStudy } from "../../study/file/follow.ts";
import { scratchFolder } from "../scratch.ts";
import { waitFor } from "../wait-for.ts";
import { collectorFor, metric, probeOf, reportOf, resultOf, studyOf } from "./fixture.ts";

const store = await openStore(scratchFolder());
after(() => store.close());

const two = { arms: ["tls13-x25519", "tls13-p256"], control: "none", order: "fixed", cold_probes: false };
const rows =
  "SELECT probe.outcome AS outcomes, unseen FROM impressions FINAL WHERE THIS_STUDY ORDER BY campaign";
const from = (address) => ({ "x-forwarded-for": address });

test("a result that is invented, edited or copied from another probe is in no timing", async (t) => {
  const campaigns = ["a", "b", "c", "d", "e"];
  const { plan, post, beaconOf, query, study } = await collectorFor(t, store, { ...two, campaigns });
  const honest = beaconOf(await plan({ b: 0, c: "a" }));
  const lies = {
    b: (p) => p.map((result) => result.with(2, result[2].slice(0, -17))),
    c: () => honest.p,
    d: ([first]) => [first, first],
    e: ([first, second]) => [first, second.with(2, second[2].replace(",50,", ",90,"))],
  };
  await post("/beacon", honest);
  for (const [c, lie] of Object.entries(lies)) {
    const beacon = beaconOf(await plan({ b: 0, c }));
    await post("/beacon", { ...beacon, p: lie(beacon.p) });
  }
  const [none, half] = [
    ["unvouched", "unvouched"],
    ["ok", "unvouched"],
  ];
  assert.deepEqual(await query(rows), [
    { outcomes: ["ok", "ok"], unseen: false },
    ...Array(2).fill({ outcomes: none, unseen: true }),
    ...Array(2).fill({ outcomes: half, unseen: false }),
  ]);
  const { rows: counted } = await views.percentiles(store, { study: [study.name] });
  assert.deepEqual(
    counted.map(({ n }) => n),
    [3, 1],
  );
});

test("failures count only where an endpoint saw the impression, even if it says so after the beacon", async (t) => {
  const { plan, post, query, study, collector } = await collectorFor(t, store, {
    ...two,
    campaigns: ["a", "b", "c"],
  });
  const [liar, refuser, blocked] = [
    await plan({ b: 0, c: "a" }),
    await plan({ b: 0, c: "b" }),
    await plan({ b: 0, c: "c" }),
  ];
  for (const { t: token } of [liar, refuser])
    await post("/beacon", {
      t: token,
      c: 0,
      p: [
        [1, 0],
        [1, 0],
      ],
    });
  await post("/beacon", { t: blocked.t, c: 0, p: [[2, 0], resultOf(study, blocked.u[1])] });
  collector.acceptReport(
    reportOf(study, { attempts: [{ ...probeOf(refuser.u[0]), failure: "client_alert" }] }),
  );
  assert.deepEqual(await query(rows), [
    { outcomes: ["refused", "refused"], unseen: true },
    { outcomes: ["refused", "refused"], unseen: false },
    { outcomes: ["timed_out", "ok"], unseen: false },
  ]);
});

test("a client that says it was blocked and then left counts against no arm", async (t) => {
  const { plan, post, query } = await collectorFor(t, store, { ...two, campaigns: ["a", "b"] });
  for (const [c, count] of [
    ["a", 1],
    ["b", 2],
  ])
    await post("/beacon", { t: (await plan({ b: 0, c })).t, c: 0, e: 1, p: Array(count).fill([3, 0]) });
  assert.deepEqual(await query(rows), [
    { outcomes: ["blocked", "abandoned"], unseen: true },
    { outcomes: ["blocked", "blocked"], unseen: false },
  ]);
});

test("a campaign whose probes get no timing says so", async (t) => {
  const { plan, post, study, collector } = await collectorFor(t, store, two);
  for (const issued of await Promise.all(Array.from({ length: 40 }, () => plan())))
    await post("/beacon", { t: issued.t, c: 0, p: [resultOf(study, issued.u[0], 100, { resumed: true })] });
  assert.match(
    collector.readiness().problems.join(),
    /100% of recent probes have no timing, most often as "resumed"/,
  );
});

test("a failure is ours if the arm was withdrawn or its endpoint restarted, and the browser's if it went on answering", async (t) => {
  const { plan, post, query, study, collector } = await collectorFor(t, store, {
    ...two,
    campaigns: ["a", "b", "c", "d"],
  });
  const [a, b] = study.arms.map(({ definition }) => definition);
  const later = {
    a: { serving: [a], answering: { [a]: 1e6, [b]: 1e6 } },
    b: { serving: [a] },
    c: { answering: { [a]: 0, [b]: 0 } },
    d: { serving: [] },
  };
  for (const [c, report] of Object.entries(later)) {
    collector.acceptReport(reportOf(study));
    const issued = await plan({ b: 0, c });
    await setTimeout(5);
    await post("/beacon", { t: issued.t, c: 0, p: [resultOf(study, issued.u[0]), [1, 0]] });
    collector.acceptReport(reportOf(study, report));
  }
  assert.deepEqual(
    (await query(rows)).map(({ outcomes }) => outcomes[1]),
    ["refused", "not_served", "not_served", "not_served"],
  );
});

test("a site answers for a failure only once each of its hosts has reported after it", () => {
  const study = studyOf(two);
  const [a, b] = study.arms.map(({ definition }) => definition);
  const site = new SiteState();
  site.hear(reportOf(study, { host: "one" }), 0);
  site.hear(reportOf(study, { host: "two", serving: [a], unserved: { [b]: "its certificate expired." } }), 0);
  for (const now of [1, 500]) {
    site.hear(reportOf(study, { host: "one" }), now);
    assert.deepEqual(site.offer(study, now).arms, [study.arms[0]]);
  }
  assert.deepEqual(site.offer(study, 500).problems, [
    "The arm tls13-p256 is left out: its certificate expired.",
  ]);
  assert.equal(site.answered(a, 100, 200, 500), null);
  // The second host has gone silent.
  site.hear(reportOf(study, { host: "one" }), 10_500);
  assert.equal(site.answered(a, 100, 200, 10_500), false);
  site.hear(reportOf(study, { host: "one" }), 11_500);
  assert.equal(site.answered(a, 11_000, 11_200, 11_500), true);
});

test("one address supplies twenty impressions an hour, and loopback any number", async (t) => {
  const { post, tallies, collector, log } = await collectorFor(t, store, {
    ...two,
    collector: { trusted_proxies: ["127.0.0.1"] },
  });
  async function planned(count, headers) {
    const answers = await Promise.all(
      Array.from({ length: count }, (_, n) => post("/plan", { b: 0 }, headers(n))),
    );
    return answers.filter(({ status }) => status === 200).length;
  }
  assert.equal(await planned(50, () => from("203.0.113.9")), 20);
  assert.equal(await planned(30, (n) => from(`2001:db8:0:${n}::1`)), 20);
  assert.equal(await planned(25, () => ({})), 25);
  assert.deepEqual(await tallies(), { "plan capped": 40 });
  const problem = /38\.?\d*% of recent requests for a plan got none. .*impressions_per_address_per_hour/;
  assert.match(collector.readiness().problems.join(), problem);
  assert.equal(metric(await collector.metrics(), 'problem{cause="capped"}'), 1);
  await waitFor("the log to say why", () => problem.test(log.join()));
});

test("a tag whose consent settings are weaker than the study's gets no plan", async (t) => {
  const { post, tallies } = await collectorFor(t, store, {
    ...two,
    consent: { purposes: [1, 7], vendor: 42 },
  });
  const statuses = [];
  for (const k of [undefined, [[1, 7], 0], [[1, 7], 41], [[1, 10], 42], [[1, 7, 10], 42]])
    statuses.push((await post("/plan", { b: 0, k })).status);
  assert.deepEqual(statuses, [204, 204, 204, 204, 200]);
  assert.deepEqual(await tallies(), { "plan stale_tag": 4 });
});

test("a browser gets no second plan until its first impression is over", async (t) => {
  const { post, plan, beacon, beaconOf, tallies } = await collectorFor(t, store, two);
  const asked = { b: 0, k: [[1, 10], 0] };
  const first = await plan(asked);
  await beacon(first, 1);
  assert.equal((await post("/plan", asked)).status, 204);
  await plan(asked, {
    "user-agent": "Mozilla/5.0 (X11; Linux x86_64; rv:150.0) Gecko/20100101 Firefox/150.0",
  });
  await beacon(first);
  await post("/beacon", { ...beaconOf(await plan(asked), 1), e: 1 });
  await plan(asked);
  assert.deepEqual(await tallies(), { "plan second_slot": 1 });
});

test("no plan names an address or an edit that the endpoints do not serve", async (t) => {
  const { post, collector, study } = await collectorFor(t, store, two);
  const report = reportOf(study, { address: { domain: "probe.localhost", ports: [8443] }, unserved: {} });
  collector.acceptReport(report);
  for (const [edit, problem] of [
    [{ endpoints: { port: 9443 } }, /not at probe.localhost, port 9443/],
    [{ arms: [...two.arms, "tls13-mlkem"] }, /do not know the arm tls13-mlkem/],
  ]) {
    collector.setStudy(studyOf({ ...two, name: study.name, ...edit }));
    assert.equal((await post("/plan", { b: 0 })).status, 204);
    assert.match(collector.readiness().problems.join(), problem);
  }
});

test("each impression uses one site, and a site that is down gets none", async (t) => {
  const sites = ["east", "west"].map((name) => ({ name, domain: `${name}.localhost` }));
  const { plan, query, study, collector } = await collectorFor(t, store, { ...two, endpoints: { sites } });
  const domains = async () => {
    const plans = await Promise.all(Array.from({ length: 30 }, () => plan()));
    return [...new Set(plans.map(({ u }) => u.map((url) => /\.(\w+)\./.exec(url)[1]).join()))].sort();
  };
  collector.acceptReport(reportOf(study, { site: "east", tcp: { initcwnd: 30, congestion: "bbr" } }));
  collector.acceptReport(reportOf(study, { site: "west" }));
  assert.deepEqual(await domains(), ["east,east", "west,west"]);
  collector.acceptReport(reportOf(study, { site: "west", serving: [] }));
  assert.deepEqual(await domains(), ["east,east"]);
  assert.match(collector.readiness().problems[0], /No plans are issued for the site west/);
  assert.deepEqual(
    await query("SELECT DISTINCT site, initcwnd, ip_version FROM impressions WHERE THIS_STUDY ORDER BY site"),
    [
      { site: "east", initcwnd: 30, ip_version: "4" },
      { site: "west", initcwnd: null, ip_version: "4" },
    ],
  );
});

test("a study file that is caught half-written is not taken", async (t) => {
  const path = join(scratchFolder(), "study.yaml");
  writeFileSync(path, "name: one\npreset: default\npaused: true\n");
  const taken = [];
  t.after(followStudy(path, ({ name, paused }) => taken.push([name, paused]), assert.fail));
  writeFileSync(path, "name: two\npreset: default\nsample: 1\norder: fixed\n");
  await setTimeout(1200);
  writeFileSync(path, "name: two\npreset: default\npaused: true\n");
  await waitFor("the edit", () => taken.length > 0);
  assert.deepEqual(taken, [["two", true]]);
});

test("the largest study's plan, of over 100 probes, is addressed and stored whole", async (t) => {
  // Each chain has a cold probe.
  const ids = Array.from({ length: 60 }, (_, place) => `a${place}`);
  const { plan, beacon, query } = await collectorFor(t, store, {
    arms: ids.map((id) => ({ id, suite: "tls13-x25519", certificate: id })),
    certificates: Object.fromEntries(ids.map((id) => [id, { chain: "chain.pem", key: "key.pem" }])),
    viewer_budget_kb: 1e6,
  });
  const issued = await plan();
  assert.equal(issued.u.length, 121);
  for (const url of issued.u) assert(new URL(url).hostname.indexOf(".") <= 63);
  assert.equal(await beacon(issued), 204);
  assert.deepEqual(await query("SELECT outcome, count() AS n FROM probes WHERE THIS_STUDY GROUP BY ALL"), [
    { outcome: "ok", n: issued.u.length },
  ]);
});
