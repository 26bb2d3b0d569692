import { createHash } from "node:crypto";
import { resolve } from "node:path";
import { keyTypes } from "../tls/algorithms.ts";
import { type Arm, needsFetch, SettingError } from "./arm.ts";
import { resolveArms } from "./file/arm-settings.ts";
import { MAX_ARMS, type StudyFile } from "./file/schema.ts";
import { withQuicTimeout } from "./probe-needs.ts";
import type { Weights } from "./weights.ts";

/** A study file with its defaults filled in and its arms defined. It is plain JSON. */
export interface Study extends Omit<StudyFile, "arms" | "control" | "preset"> {
  /** Includes the A/A arm, last. */
  arms: Arm[];
  /** The A/A comparison: arm `b` repeats arm `a`. */
  control?: { a: string; b: string };
  /** In the lab: the path between browsers and endpoints. */
  link?: string;
  /** What the file `weights` held when the revision was stored. */
  population?: Weights;
}

/** Names one state of a study, so that a row can be traced to the settings that made it. */
export function revisionOf(study: Study): string {
  return createHash("sha256").update(JSON.stringify(study)).digest("hex").slice(0, 12);
}

/** Checks what the schema cannot see, as it spans settings. Certificate paths are relative to `folder`. */
export function resolveStudy(file: StudyFile, folder: string): Study {
  const { preset: _preset, control: controlId, ...settings } = file;
  const arms: Arm[] = [];
  const add = (arm: Arm, path: PropertyKey[]) => {
    if (arms.some(({ id }) => id === arm.id)) {
      throw new SettingError(path, `Two arms have the id "${arm.id}". Give one of them another "id".`);
    }
    arms.push(arm);
  };
  const armNamed = (id: string, path: PropertyKey[]) => {
    const arm = arms.find((candidate) => candidate.id === id);
    if (arm) return arm;
    throw new SettingError(path, `"${id}" is not an arm. Use one of: ${arms.map((a) => a.id).join(", ")}.`);
  };

  file.arms.forEach((entry, index) => {
    try {
      for (const arm of resolveArms(entry, file.certificates)) add(arm, []);
    } catch (error) {
      throw error instanceof SettingError
        ? new SettingError(["arms", index, ...error.path], error.message)
        : error;
    }
  });

  if (arms.length > MAX_ARMS)
    throw new SettingError(
      ["arms"],
      `The lists make ${arms.length} arms, and a study can have ${MAX_ARMS}. Shorten one.`,
    );

  let control: Study["control"];
  if (controlId !== "none") {
    const twin = controlId ? armNamed(controlId, ["control"]) : (arms[0] as Arm);
    control = { a: twin.id, b: `${twin.id}-aa` };
    add({ ...twin, id: control.b, label: `${twin.label} (A/A)` }, ["control"]);
  }
  if (file.comparison) {
    const [a, b] = [
      armNamed(file.comparison.a, ["comparison", "a"]),
      armNamed(file.comparison.b, ["comparison", "b"]),
    ];
    if (a === b) throw new SettingError(["comparison", "b"], "The comparison needs two different arms.");
  }

  checkSites(file);

  const certificates: Study["certificates"] = {};
  for (const [name, paths] of Object.entries(file.certificates)) {
    // A misspelt name would otherwise leave its arms on a lab chain that no viewer trusts.
    if (!keyTypes.some((key) => key === name) && !arms.some((arm) => arm.chain === name)) {
      throw new SettingError(
        ["certificates", name],
        `No arm uses the certificate "${name}". Name it after its key type (such as rsa-2048 or ecdsa-p256), ` +
          `or add "certificate: ${name}" to an arm.`,
      );
    }
    certificates[name] = { chain: resolve(folder, paths.chain), key: resolve(folder, paths.key) };
  }
  const method = arms.some(needsFetch) ? "fetch" : file.method;
  return {
    ...settings,
    method,
    weights: file.weights && resolve(folder, file.weights),
    arms: withQuicTimeout(arms, file.quic_timeout_ms),
    control,
    certificates,
  };
}

function checkSites({ endpoints: { sites = [], site_choice }, collector }: StudyFile): void {
  sites.forEach((site, index) => {
    const path = ["endpoints", "sites", index];
    if (sites.slice(0, index).some(({ name, domain }) => name === site.name || domain === site.domain))
      throw new SettingError(path, "Each site needs a name and a domain of its own.");
    if (site_choice === "nearest" && !(site.country && collector.country_database))
      throw new SettingError(
        path,
        'To find the nearest site, each needs a "country", and the collector a "country_database".',
      );
  });
}
