/** Fills a store with synthetic impressions. ClickHouse makes them, so any number fits in memory. */
import pLimit from "p-limit";
import { DAY_S } from "../../common/durations.ts";
import type { Store } from "../../store/store.ts";
import { planProbes } from "../../study/plan.ts";
import { revisionOf, type Study } from "../../study/study.ts";
import { isHybrid } from "../../tls/algorithms.ts";
import {
  bodyTrips,
  chainBytes,
  countries,
  NO_QUIC,
  roundTrips,
  stacks,
  tripsAround,
  viewers,
  workMs,
} from "./population.ts";

export interface SyntheticOptions {
  study: Study;
  impressions: number;
  days?: number;
  /** The same seed and options give the same rows. */
  seed?: number;
  /** Makes only these of the days, counted from 0. */
  onlyDays?: number[];
}

const FIRST_DAY = "2026-09-01";

/** A uniform draw that depends only on the seed, the impression and `salt`. */
const draw = (salt: string | number) => `((intHash64(id + ${salt}) % 4294967296 + 0.5) / 4294967296)`;
const normal = (salt: number) => `(sqrt(-2 * log(${draw(salt)})) * cos(2 * pi() * ${draw(salt + 1)}))`;
const pick = (shares: string, salt: number) =>
  `arrayFirstIndex(edge -> edge >= ${draw(salt)} * arraySum({${shares}:Array(Float64)}), arrayCumSum({${shares}:Array(Float64)}))`;
const all = (value: string) => `arrayMap(p -> ${value}, plan)`;
const answered = (value: string) =>
  `arrayMap((p, o, ms) -> if(o IN ('ok', 'hidden'), ${value}, NULL), plan, outcomes, took)`;
const tenths = (ms: string) => `toDecimal32(toInt32(round(least(${ms}, 59000) / tick)) * tick * 10, 1) / 10`;
const firstByte = `ms + trip * ({around:Array(UInt8)}[p] - 0.06 * log(${draw("700 + p")})) + tick`;

const IMPRESSIONS = `
INSERT INTO impressions (source, study, revision, hour, id, progress, campaign, basis, method, browser,
  browser_version, browser_engine, os, device, country, bot, hosting, seen, coarse_clock, overloaded, intercepted,
  rtt, probe.suite, probe.definition, probe.engine, probe.cold, probe.position, probe.outcome, probe.tls,
  probe.connect, probe.first_byte, probe.last_byte, probe.version, probe.cipher, probe.resumed, probe.reused, probe.chain_bytes, probe.server_ms,
  probe.overloaded, probe.transport)
WITH
viewer AS (
  SELECT cityHash64({seed:UInt32}, {day:Date}, number) AS id,
    ${pick("viewerShares", 1)} AS v, ${pick("countryShares", 2)} AS c,
    {stack:Array(UInt8)}[v] AS stack, {device:Array(String)}[v] != 'desktop' AS phone,
    {newest:Array(UInt16)}[v] - toUInt16(least(12, -0.9 * log(${draw(3)}))) AS version,
    2 + {rtt:Array(Float64)}[c] * exp(0.45 * ${normal(4)}) + phone * 22 * exp(0.7 * ${normal(6)}) AS trip,
    ${draw(8)} < 0.004 AS coarse,
    toUInt16(multiIf(coarse, 1000, stack = 1, 1, 10)) / 10 AS tick,
    length({suite:Array(String)}) AS planned,
    toUInt8(multiIf(${draw(9)} < 0.04, 0, ${draw(9)} < 0.12, 1 + ${draw(10)} * planned, planned + 1)) AS progress,
    arraySort(p -> if({shuffled:Bool}, ${draw("100 + p")} - {cold:Array(UInt8)}[p], p), range(1, planned + 1)) AS plan
  FROM numbers({count:UInt64})),
probed AS (
  SELECT *,
    ${all("{trips:Array(UInt8)}[(p - 1) * 3 + stack]")} AS trips,
    arrayMap((p, n) -> n * trip * (1 - if(phone, 0.07, 0.025) * log(${draw("200 + p")}))
      + {work:Array(Float64)}[p] * (1 + phone) * (0.8 + 0.4 * ${draw("300 + p")})
      + {cold:Array(UInt8)}[p] * (if(stack = 2, 2 * trip, 0) - 8 * log(${draw("400 + p")}))
      + if(${draw("500 + p")} < 0.012, 200 + 2 * trip, 0), plan, trips) AS took,
    arrayMap((p, n, place, luck) -> multiIf(
      progress = 0, 'unreported', place >= progress, 'abandoned', ${draw(11)} < 0.006, 'blocked',
      {quic:Array(UInt8)}[p] AND ${draw(22)} < ${NO_QUIC}, 'no_quic',
      n = 0 OR ({hybrid:Array(UInt8)}[p] AND stack = 3 AND version < 26), 'refused',
      luck < 0.01, 'hidden', luck < 0.011, 'reused', luck < 0.013, 'no_timing', luck < 0.0135, 'implausible',
      luck < 0.015, 'refused', luck < 0.018 + 0.002 * {hybrid:Array(UInt8)}[p], 'timed_out', 'ok'),
      plan, trips, arrayEnumerate(plan), ${all(draw("600 + p"))}) AS outcomes
  FROM viewer)
SELECT 'synthetic', {study:String}, {revision:String}, toDateTime({day:Date}, 'UTC') + 3600 * toUInt8(24 * ${draw(12)}),
  id, progress, {campaigns:Array(String)}[1 + toUInt8(length({campaigns:Array(String)}) * pow(${draw(13)}, 2))],
  if(${draw(14)} < 0.3, 'consent', 'no_gdpr'), {method:String},
  {browser:Array(String)}[v], version, {stacks:Array(String)}[stack], {os:Array(String)}[v],
  {device:Array(String)}[v], {country:Array(String)}[c],
  ${draw(15)} < 0.025, ${draw(16)} < 0.01, if(${draw(17)} < 0.15, NULL, ${draw(17)} > 0.97), coarse,
  ${draw(18)} < 0.001, ${draw(19)} < 0.004,
  if(has(outcomes, 'ok'), ${tenths("trip + 0.3")}, NULL),
  ${all("{suite:Array(String)}[p]")}, ${all("{definition:Array(String)}[p]")}, ${all("{engine:Array(String)}[p]")},
  ${all("{cold:Array(UInt8)}[p]")}, range(planned), outcomes,
  ${answered(tenths("ms"))}, ${answered(tenths(`ms + trip * ({connecting:Array(UInt8)}[p] - 0.03 * log(${draw("700 + p")}))`))},
  ${answered(tenths(firstByte))},
  ${answered(tenths(`${firstByte} + 0.3 + trip * {body:Array(UInt8)}[p]`))},
  ${answered("{version:Array(String)}[p]")}, ${answered("{cipher:Array(String)}[p]")},
  ${answered("{resumed:Array(Bool)}[p]")}, ${answered("false")}, ${answered("{bytes:Array(UInt32)}[p]")},
  ${answered("toDecimal32(round(least(ms + 0.4, 59000), 1), 1)")}, ${answered("false")},
  ${answered("if({quic:Array(UInt8)}[p], 'quic', 'tcp')")}
FROM probed`;

/** Endpoints see most refusals and some time-outs. The rest never arrive. */
const ATTEMPTS = `
INSERT INTO attempts (source, study, hour, id, position, failure)
SELECT source, study, hour, id, assumeNotNull(probe.position),
  multiIf(probe.outcome = 'timed_out', 'stalled', probe.outcome = 'no_quic', 'tcp_only',
    ${draw(20)} < 0.1, 'client_alert', 'no_shared_parameters')
FROM impressions ARRAY JOIN probe
WHERE source = 'synthetic' AND study = {study:String} AND toDate(hour) = {day:Date}
  AND ${draw(21)} < multiIf(probe.outcome IN ('refused', 'no_quic'), 0.9, probe.outcome = 'timed_out', 0.5, 0)`;

export async function generateSynthetic(store: Store, options: SyntheticOptions): Promise<void> {
  const { study, impressions, days = 14, seed = 1, onlyDays } = options;
  const plan = planProbes({ ...study, order: "fixed" }, study.arms);
  const arms = plan.map(({ arm }) => arm);
  const revision = revisionOf(study);
  const world = {
    seed,
    study: study.name,
    revision,
    method: study.method,
    shuffled: study.order === "shuffled",
    campaigns: study.campaigns.length > 0 ? study.campaigns : ["news", "sport", "games"],
    stacks,
    viewerShares: viewers.map((viewer) => viewer[0]),
    browser: viewers.map((viewer) => viewer[1]),
    newest: viewers.map((viewer) => viewer[2]),
    stack: viewers.map((viewer) => stacks.indexOf(viewer[3]) + 1),
    os: viewers.map((viewer) => viewer[4]),
    device: viewers.map((viewer) => viewer[5]),
    countryShares: countries.map((country) => country[0]),
    country: countries.map((country) => country[1]),
    rtt: countries.map((country) => country[2]),
    suite: arms.map((arm) => arm.id),
    definition: arms.map((arm) => arm.definition),
    engine: arms.map((arm) => arm.engine),
    version: arms.map((arm) => arm.version),
    cipher: arms.map((arm) => arm.cipher),
    cold: plan.map(({ cold }) => Number(cold)),
    hybrid: arms.map((arm) => Number(isHybrid(arm.group))),
    quic: arms.map((arm) => Number(arm.transport === "quic")),
    resumed: arms.map((arm) => arm.session === "resumed"),
    connecting: arms.map(tripsAround).map(({ transport }) => transport),
    around: arms.map(tripsAround).map(({ transport, request }) => transport + request),
    body: arms.map(bodyTrips),
    bytes: arms.map(chainBytes),
    work: arms.map(workMs),
    trips: arms.flatMap((arm) => stacks.map((stack) => roundTrips(arm, stack))),
  };
  const start = Date.parse(FIRST_DAY) / 1000;
  await store.insert("revisions", [
    { study: study.name, revision, loaded: start, settings: JSON.stringify(study) },
  ]);

  async function makeDay(index: number) {
    const count = Math.floor((impressions * (index + 1)) / days) - Math.floor((impressions * index) / days);
    const hour = start + index * DAY_S;
    const day = new Date(hour * 1000).toISOString().slice(0, 10);
    await store.command(IMPRESSIONS, { ...world, day, count }, { settings: { max_block_size: 8192 } });
    await store.command(ATTEMPTS, { study: study.name, day });
    const tally = { source: "synthetic", study: study.name, hour, id: seed };
    await store.insert("tallies", [
      { ...tally, route: "plan", reason: "busy", count: Math.ceil(count * 0.003) },
      { ...tally, route: "plan", reason: "flooding", count: Math.ceil(count * 0.008) },
      { ...tally, route: "beacon", reason: "expired", count: Math.ceil(count * 0.001) },
    ]);
  }
  // ClickHouse makes a day on one thread.
  const limit = pLimit(2);
  await Promise.all((onlyDays ?? [...Array(days).keys()]).map((index) => limit(makeDay, index)));
}
