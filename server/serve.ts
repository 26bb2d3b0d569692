/** A running server: the collector, which follows its study file, and the operator's listener. */

import { once } from "node:events";
import { dirname, join, resolve } from "node:path";
import { isLocalName } from "../common/addresses.ts";
import { type Closers, closedOnFailure } from "../common/closers.ts";
import { StoreUnavailable } from "../store/connection.ts";
import { deferStore } from "../store/open.ts";
import type { Store } from "../store/store.ts";
import { followStudy } from "../study/file/follow.ts";
import { asksForPause, loadStudy } from "../study/file/load.ts";
import { readLargeNetworks } from "../study/networks.ts";
import { revisionOf, type Study } from "../study/study.ts";
import { readWeights } from "../study/weights.ts";
import { startAdmin } from "./admin.ts";
import { analystToken } from "./analyst/credential.ts";
import { analystOnDemand } from "./analyst/on-demand.ts";
import { type Collector, startCollector } from "./collector/collector.ts";
import { publicRoutes } from "./collector/public-files.ts";

const USUAL_PORT = 8080;
const STORE_WAIT_MS = 5000;
const STOP_LIMIT_MS = 20_000;

export interface ServeOptions {
  studyPath: string;
  dataFolder: string;
  host: string;
  port?: number;
  adminHost: string;
  adminPort: number;
}

export const startServer = (options: ServeOptions) => closedOnFailure((closers) => start(options, closers));

async function start(options: ServeOptions, closers: Closers) {
  const { dataFolder: folder, studyPath: path } = options;
  // Edits are watched for from the first, so that none is missed while the store starts.
  let onStart!: (collector: Collector) => void;
  const started = new Promise<Collector>((resolve) => (onStart = resolve));
  async function takeEdit(loaded: Study): Promise<void> {
    const [collector, edited] = await Promise.all([started, withTables(loaded, dirname(path))]);
    collector.setStudy(edited);
    study = edited;
    console.error(`Loaded ${describe(study)}.`);
  }
  const refuseEdit = async ({ message }: Error) => (await started).refuseEdit(message, asksForPause(path));
  closers.defer(followStudy(path, takeEdit, refuseEdit));
  let study = await withTables(loadStudy(path), dirname(path));
  const store = closers.own(await deferStore(folder));
  await checkStore(store);
  const collector = await startCollector({
    study,
    store,
    dataFolder: folder,
    studyFolder: dirname(path),
    source: "field",
    host: options.host,
    port: options.port ?? localPort(study),
    routes: [publicRoutes(() => study, folder)],
  });
  closers.defer(() => stop(collector, folder));
  const token = analystToken(folder);
  const analyst = closers.own(analystOnDemand(folder));
  const { adminHost: host, adminPort: port } = options;
  const admin = closers.own(await startAdmin({ collector, analystPort: analyst.port, host, port }));

  onStart(collector);

  return {
    collectsFor: describe(study),
    collectorUrl: collector.url,
    adminUrl: admin.url,
    token,
    /** Ends the process if ClickHouse keeps it waiting. */
    close() {
      setTimeout(() => {
        console.error(`ClickHouse is slow to answer. ${leftInSpool(folder)}`);
        process.exit();
      }, STOP_LIMIT_MS).unref();
      return closers.close();
    },
  };
}

/** The study's tables are stored with its revision, so that results need no file. */
async function withTables(study: Study, folder: string): Promise<Study> {
  const { network_table: table, listed_asns = [] } = study.collector;
  const listed = table && [...listed_asns, ...(await readLargeNetworks(resolve(folder, table)))];
  return {
    ...study,
    ...(study.weights && { population: await readWeights(study.weights) }),
    ...(listed && { collector: { ...study.collector, listed_asns: listed } }),
  };
}

function describe(study: Study): string {
  const state = study.paused ? ", paused" : study.sample < 1 ? `, sampling ${study.sample} of views` : "";
  return `the study "${study.name}" (revision ${revisionOf(study)}${state})`;
}

/** A public address belongs to the proxy in front, and says nothing of this process's port. */
function localPort({ collector }: Study): number {
  const { protocol, hostname, port } = new URL(collector.url);
  const isLocal = protocol === "http:" && isLocalName(hostname);
  return isLocal ? Number(port || 80) : USUAL_PORT;
}

/** Wrong credentials or a newer schema stop the start. An outage does not, since the spool keeps the rows. */
async function checkStore(store: Store): Promise<void> {
  try {
    await Promise.race([store.ready(), once(AbortSignal.timeout(STORE_WAIT_MS), "abort")]);
  } catch (error) {
    if (!(error instanceof StoreUnavailable)) throw error;
  }
}

const leftInSpool = (folder: string) =>
  `Rows that are not stored yet are safe in ${join(folder, "spool")} until the next start.`;

async function stop(collector: Collector, folder: string): Promise<void> {
  await collector.close().catch((error) => console.error(`${error.message} ${leftInSpool(folder)}`));
}
