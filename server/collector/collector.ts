import type { FastifyPluginAsync } from "fastify";
import { mergeQuietDays } from "../../store/merge-quiet-days.ts";
import { storedPeriods } from "../../store/retention.ts";
import type { Store } from "../../store/store.ts";
import { type Revision, revisionsTable } from "../../store/tables/revisions.ts";
import type { EndpointReport } from "../../study/endpoint-report.ts";
import type { Impression } from "../../study/rows.ts";
import type { Study } from "../../study/study.ts";
import { voucherKey } from "../../study/voucher.ts";
import { type Listening, listenHttp } from "../http-listener.ts";
import { KeyChain } from "../keys.ts";
import { impressionKeyPath, reportSecret } from "../secrets.ts";
import { spoolFolder } from "../spool/files.ts";
import { Shipper } from "../spool/shipper.ts";
import { Spool } from "../spool/spool.ts";
import { repeatInBackground } from "./background-task.ts";
import { expire, forgetOldKeys } from "./expiry.ts";
import { Intake } from "./intake.ts";
import { formatMetrics } from "./metrics.ts";
import { buildPublicApp } from "./public-app.ts";
import { problemLog, type Readiness, readiness, type Watched } from "./readiness.ts";
import { Results } from "./results.ts";
import { prepareStudy, type ServedStudy, type Setting } from "./served-study.ts";

export interface CollectorOptions extends Setting {
  study: Study;
  store: Store;
  dataFolder: string;
  /** Where the study's relative paths start. By default, the data folder. */
  studyFolder?: string;
  /** Leaves retention periods to another collector of the same store. */
  keepsAll?: boolean;
  host: string;
  /** 0 for any free port. */
  port: number;
  /** Public extras, such as the banner script. */
  routes?: FastifyPluginAsync[];
  /** Called after each accepted plan or beacon. */
  onImpression?: (row: Impression) => void;
  /** The log. By default, standard error. */
  say?: (message: string) => void;
}

export interface Collector extends Listening {
  acceptReport(report: EndpointReport): void;
  /** Throws, and keeps the old study, if the new one's files cannot be read. */
  setStudy(study: Study): void;
  /** What the rows of later plans say of the link. */
  setConditions(conditions: Setting["conditions"]): void;
  /** Notes, as a problem, why an edit was not taken. Its pause holds all the same, as that is how measuring is stopped. */
  refuseEdit(fault: string, pauses: boolean): void;
  metrics(): Promise<string>;
  readiness(): Readiness;
  /** Resolves when all acknowledged rows are queryable. */
  flush(): Promise<void>;
  /** Finishes the requests in hand and flushes. If the store is away, it rejects and the rows stay in the spool. */
  close(): Promise<void>;
}

const TICK_MS = 1000;
const MERGE_MS = 60_000;
const EXPIRY_MS = 600_000;
const EARLIER_STUDIES = 4;
const UNLISTED_PROXY =
  'A proxy is forwarding requests, but is not in "trusted_proxies", so its viewers share one flood cap. Add it there.';

export async function startCollector(options: CollectorOptions): Promise<Collector> {
  const spool = await Spool.claim(spoolFolder(options.dataFolder));
  if (!spool) {
    throw new Error(
      `A collector is already running on ${options.dataFolder}. Stop it, or give this one its own --data.`,
    );
  }
  try {
    return await run(options, spool);
  } catch (error) {
    await spool.close();
    throw error;
  }
}

async function run(options: CollectorOptions, spool: Spool): Promise<Collector> {
  const { store, source, dataFolder, say = console.error } = options;
  const said = new Set<string>();
  function sayOnce(message: string): void {
    if (!said.has(message)) say(message);
    said.add(message);
  }
  let setting: Setting = options;
  const prepare = (study: Study) =>
    prepareStudy(study, setting, options.studyFolder ?? dataFolder, () => sayOnce(UNLISTED_PROXY));

  const secret = reportSecret(dataFolder);
  const keys = new KeyChain(impressionKeyPath(dataFolder), say);
  const intake = new Intake(prepare(options.study), {
    spool,
    keys,
    voucherKey: voucherKey(secret),
    onImpression: options.onImpression,
  });
  const results = new Results(source);
  const shipper = new Shipper(spool, store, say);
  const app = buildPublicApp({ intake, results, reportSecret: secret, say: sayOnce });
  for (const routes of options.routes ?? []) app.register(routes);
  await app.ready();
  intake.tidy();
  const listening = await listenHttp(app.server, options.host, options.port);

  const unsavedRevisions = new Set<Revision>();
  let loaded = 0;
  function serve(served: ServedStudy): void {
    const { study, revision, geography } = served;
    intake.served = served;
    intake.studyNames.add(study.name);
    // Two edits in one second keep their order.
    loaded = Math.max(Math.floor(Date.now() / 1000), loaded + 1);
    unsavedRevisions.add({
      study: study.name,
      loaded,
      revision,
      settings: JSON.stringify(geography.length > 0 ? { ...study, geography } : study),
    });
  }
  async function saveNotes(): Promise<void> {
    const revisions = [...unsavedRevisions].map((row) =>
      spool.append(revisionsTable, row).then(() => unsavedRevisions.delete(row)),
    );
    await Promise.all([...revisions, results.save(spool)]);
  }
  serve(intake.served);

  const watched: Watched = { intake, results, spool, shipper };
  const notes = repeatInBackground("write to the spool", TICK_MS, saveNotes, say);
  const retention = repeatInBackground(
    "apply retention periods",
    EXPIRY_MS,
    () => !options.keepsAll && expire({ study: intake.served.study, store, dataFolder, say }, shipper),
    say,
  );
  const tasks = [
    notes,
    retention,
    repeatInBackground("check the disk", TICK_MS, () => intake.tidy(), say),
    repeatInBackground("renew the keys", TICK_MS, () => forgetOldKeys(keys, dataFolder), say),
    // The lab tells its user of its own problems.
    repeatInBackground(
      "look for problems",
      TICK_MS,
      options.ownBrowsers ? () => {} : problemLog(watched, say),
      say,
    ),
    repeatInBackground("store rows in ClickHouse", TICK_MS, () => shipper.flush(), say),
    repeatInBackground("merge the day's rows", MERGE_MS, () => mergeQuietDays(store), say),
  ];
  // The study may have been renamed since the last run, with probes still in flight.
  storedPeriods(store).then(
    (studies) => {
      for (const name of [...studies.keys()].slice(-EARLIER_STUDIES)) intake.studyNames.add(name);
    },
    () => {},
  );

  const flush = () => saveNotes().finally(() => shipper.flush());
  let closed: Promise<void> | undefined;
  async function close(): Promise<void> {
    await listening.close();
    await app.close();
    // The last tallies must not wait for a store that has hung.
    await saveNotes().catch(() => {});
    await Promise.all(tasks.map((task) => task.stop()));
    await flush().finally(() => spool.close());
    await mergeQuietDays(store);
  }
  return {
    ...listening,
    acceptReport: (report) => void intake.report(report),
    setStudy(study) {
      serve(prepare(study));
      watched.editFault = undefined;
      notes.wake();
      retention.wake();
    },
    setConditions(conditions) {
      setting = { ...setting, conditions };
      intake.served = prepare(intake.served.study);
    },
    refuseEdit(fault, pauses) {
      watched.editFault = fault;
      if (pauses) intake.served = { ...intake.served, study: { ...intake.served.study, paused: true } };
      say(`Keeping the study as it was${pauses ? ", but paused" : ""}. ${fault}`);
    },
    metrics: () => formatMetrics(watched),
    readiness: () =>
      closed ? { ready: false, problems: ["The collector is stopping."] } : readiness(watched),
    flush,
    close: () => (closed ??= close()),
  };
}
