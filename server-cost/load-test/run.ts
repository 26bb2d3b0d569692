/** One run of the load test, from the user's choices to its rows. */

import { programOf } from "../../common/cores.ts";
import type { Feedback, Progress } from "../../common/feedback.ts";
import { printable } from "../../common/text/tables.ts";
import type { Study } from "../../study/study.ts";
import { sayUnserved } from "../../tls-endpoints/unserved.ts";
import { type LoadRows, MODEL_PAYLOADS, pageKinds } from "../rows.ts";
import { runExperiment, type Scenario } from "./experiment.ts";
import { chosenArms, chosenRounds, chosenWorkloads, type LoadChoices } from "./plan.ts";
import { type Server, startOwnServer } from "./servers.ts";
import { pageWorkload, payloadWorkload, writeSite } from "./site.ts";
import { reachTarget } from "./target.ts";

export interface LoadTestOptions extends LoadChoices {
  targetPid?: number;
  allowPublic?: boolean;
}

/** Writes all that a load test may ask of the user's own server. */
export function writeWholeSite(folder: string, { payloads = [], target }: LoadTestOptions): void {
  const workloads = [
    ...[...MODEL_PAYLOADS, ...payloads].map(payloadWorkload),
    ...pageKinds.map(pageWorkload),
  ];
  writeSite(folder, workloads, target ?? new URL("https://localhost"));
}

export async function runLoadTest(
  study: Study,
  options: LoadTestOptions,
  feedback: Feedback,
  signal: AbortSignal,
): Promise<LoadRows> {
  const { say } = feedback;
  const { target: url, targetPid: pid, allowPublic, methods, seconds } = options;
  const { arms, unserved } = chosenArms(options, study);
  const workloads = chosenWorkloads(options);
  const rounds = chosenRounds(options, arms, workloads);
  sayUnserved(unserved, say);
  if (arms.length === 0) throw new Error("No suite is left to measure. Choose others with --suites.");

  const server = await (url
    ? reachTarget({ url, pid, allowPublic }, arms)
    : startOwnServer({ ...study, arms }, workloads));
  let progress: Progress | undefined;
  let planned = 0;
  try {
    sayUnserved(server.unserved, say);
    const served = arms.filter((arm) => !server.unserved.some((left) => left.arm === arm));
    const scenarios = workloads.flatMap((workload) =>
      methods.flatMap((method) => served.map((arm) => ({ arm, method, workload }))),
    );
    const rows = await runExperiment({
      ...options,
      ...{ server, scenarios, rounds, signal },
      onRefused: (scenario, fault) => say(printable(refusal(scenario, fault))),
      onStart(turns) {
        planned = turns;
        if (url) sayWatched(server, scenarios[0] as Scenario, say);
        progress = feedback.progress(`Loading for about ${Math.ceil((turns * seconds) / rounds)} s`, turns);
        return progress.advance;
      },
    });
    if (rows.slices.length === 0) throw new Error("Nothing could be measured, for the reasons above.");
    if (rows.slices.length < planned && !signal.aborted)
      say(`The run overran its time, and ended after ${rows.slices.length} of ${planned} turns.`);
    return rows;
  } finally {
    progress?.stop();
    await server.close();
  }
}

function sayWatched(server: Server, { arm }: Scenario, say: Feedback["say"]): void {
  const programs = server.reach(arm).pids.map((pid) => `${programOf(pid)} (${pid})`);
  if (programs.length > 0) say(printable(`Counting the CPU of ${programs.join(", ")}.`));
}

function refusal({ arm, method, workload }: Scenario, fault: string): string {
  const parts = [`TLS ${arm.version}`, arm.cipher, arm.group, `a key of type ${arm.key}`].filter(Boolean);
  const cures: [RegExp, string][] = [
    [
      /HTTP 404|^served/,
      workload.name === "target" ? "Check the path in --target." : "Serve the files of --write-site there.",
    ],
    [/HTTP 3/, "Give --target the address that it redirects to."],
    [
      /alert|^chose|key of type|during the handshake/,
      `It must allow ${parts.join(", ")}. --key sets another type of key.`,
    ],
    [/-bit DH/, "Choose an arm with that size, such as one of --sweep dh."],
    [/connection|reached|in time|speak/, "Check the address and port in --target."],
  ];
  const cure = cures.find(([pattern]) => pattern.test(fault))?.[1] ?? "";
  return `Leaving out ${arm.id}, ${method} ${workload.name}: the server ${fault}. ${cure}`;
}
