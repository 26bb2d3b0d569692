/** The endpoints as a service: they report to a collector, and follow the study file and its certificates. */
import { join } from "node:path";
import { Closers } from "../common/closers.ts";
import { followStudy } from "../study/file/follow.ts";
import { loadStudy } from "../study/file/load.ts";
import { atSite } from "../study/sites.ts";
import type { Study } from "../study/study.ts";
import { voucherKey } from "../study/voucher.ts";
import { type EndpointOptions, startEndpoints } from "./endpoints.ts";
import { LabAuthority } from "./pki/lab-authority.ts";
import { startOcspResponder } from "./pki/ocsp-responder.ts";
import { portsOf, Reloader } from "./reloader.ts";
import { createReporter } from "./reporter.ts";
import { tcpSettings } from "./tcp-settings.ts";
import { sayUnserved } from "./unserved.ts";

/** An operator may change the route while the endpoints run. */
const READ_TCP_EVERY_MS = 10_000;

export interface ServiceOptions extends Pick<EndpointOptions, "content" | "host" | "workers" | "passTo"> {
  studyPath: string;
  /** This host's, where the study lists sites. */
  site?: string;
  dataFolder: string;
  /** Where reports go, if not to the study's collector, and what signs them. */
  collector?: string;
  reportSecret(): string;
  signal: AbortSignal;
  onStart(arms: number, domain: string, ports: number[]): void;
}

/** Serves until `signal` aborts. */
export async function serveEndpoints(options: ServiceOptions): Promise<void> {
  const { studyPath: path, signal } = options;
  const site = options.site?.toLowerCase();
  const here = (study: Study) => atSite(study, site ?? "");
  const study = here(loadStudy(path));
  const { domain } = study.endpoints;
  const closers = new Closers();
  try {
    const reloader = new Reloader(study, console.error);
    // Watching starts first, so that an edit made during the start is not missed.
    closers.defer(
      followStudy(
        path,
        (edited) => reloader.take(here(edited)),
        (error) => reloader.refuse(error),
      ),
    );
    const labFolder = join(options.dataFolder, "lab-ca");
    const authority = new LabAuthority(labFolder);
    const onLabChains = study.arms.filter(({ chain }) => !study.certificates[chain]);
    if (onLabChains.some(({ stapling }) => stapling)) closers.own(await startOcspResponder(authority));
    const secret = options.reportSecret();
    const reporter = closers.own(
      createReporter(options.collector ?? study.collector.url, secret, console.error),
    );
    let inForce = await tcpSettings();
    const readingTcp = setInterval(async () => (inForce = await tcpSettings()), READ_TCP_EVERY_MS);
    closers.defer(() => clearInterval(readingTcp));
    const endpoints = await startEndpoints({
      study,
      authority,
      content: options.content,
      voucherKey: voucherKey(secret),
      host: options.host ?? (domain.endsWith(".localhost") ? "127.0.0.1" : "::"),
      ports: portsOf(study),
      workers: options.workers,
      passTo: options.passTo,
      onReport: ({ problems = [], ...report }, address) =>
        reporter.send({
          ...report,
          site,
          address,
          tcp: inForce.tcp,
          problems: [...problems, ...inForce.problems, ...reloader.problems],
        }),
    });
    closers.own(endpoints);
    sayUnserved(endpoints.unserved, console.error);
    if (onLabChains.length > 0) {
      const ids = onLabChains.map(({ id }) => id).join(", ");
      console.error(`On lab chains, which only browsers that trust ${labFolder}/*.root.pem accept: ${ids}.`);
    }
    options.onStart(study.arms.length - endpoints.unserved.length, domain, endpoints.ports);
    const stopWatching = new AbortController();
    closers.defer(() => stopWatching.abort());
    await Promise.race([
      endpoints.crashed,
      reloader.run(endpoints, AbortSignal.any([signal, stopWatching.signal])),
    ]);
  } finally {
    await closers.close();
  }
}
