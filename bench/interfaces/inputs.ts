/** The store and the files that the commands are timed on. */
import { join } from "node:path";
import { writeFiles } from "../../common/write-files.ts";
import { openStore } from "../../store/open.ts";
import { loadStudy } from "../../study/file/load.ts";
import { fillSurvey } from "../stored-survey.ts";
import { generateSynthetic } from "../synthetic/generate.ts";
import { chainBytes, countries } from "../synthetic/population.ts";

export interface Size {
  impressions: number;
  hosts: number;
}

const IMPORTED_ROWS = 10_000;

export async function fillStore(data: string, { impressions, hosts }: Size): Promise<void> {
  const study = loadStudy(join(import.meta.dirname, "study.yaml"));
  const chains = study.arms.map((arm) => ({
    definition: arm.definition,
    chain: JSON.stringify([{ bytes: chainBytes(arm), key: arm.key, signature: "ecdsa-with-SHA256" }]),
  }));
  const store = await openStore(data);
  try {
    await store.insert("definitions", chains);
    await Promise.all([
      generateSynthetic(store, { study, impressions, days: 21, seed: 77 }),
      fillSurvey(store, hosts),
    ]);
  } finally {
    await store.close();
  }
}

export function writeInputs(folder: string): void {
  const weights = ["desktop", "mobile"].flatMap((device) =>
    countries.map(([, code]) => `${device},${code},1`),
  );
  const probes = Array.from(
    { length: IMPORTED_ROWS },
    (_, row) => `${row >> 1},2026-09-01T00:00:00Z,arm-${row & 1},20,${30 + (row % 97)},Chrome,Linux`,
  );
  writeFiles(folder, [
    ["weights.csv", ["device,country,weight", ...weights].join("\n")],
    ["probes.csv", ["impression,time,suite,tcp_ms,tls_ms,browser,os", ...probes].join("\n")],
  ]);
}
