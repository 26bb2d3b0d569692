import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Closers } from "../common/closers.ts";
import { type Lab, type LabOptions, startLab } from "../lab/experiment.ts";
import { openStore } from "../store/open.ts";
import type { Store } from "../store/store.ts";
import { parseStudy } from "../study/file/load.ts";

/** Runs `work` in a lab with a store of its own. */
export async function withLab<T>(
  studyText: string,
  options: Omit<LabOptions, "study" | "store">,
  work: (lab: Lab, store: Store) => Promise<T>,
): Promise<T> {
  const closers = new Closers();
  try {
    const data = mkdtempSync(join(tmpdir(), "firstflight-bench-"));
    closers.defer(() => rm(data, { recursive: true, force: true }));
    const store = closers.own(await openStore(data));
    const study = parseStudy(studyText, "benchmark");
    return await work(closers.own(await startLab({ study, store, ...options })), store);
  } finally {
    await closers.close();
  }
}
