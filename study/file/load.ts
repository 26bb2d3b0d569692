import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { decodeBuffer } from "encoding-sniffer";
import { SettingError } from "../arm.ts";
import { resolveStudy, type Study } from "../study.ts";
import { presetFolder, presetNames, studySchema } from "./schema.ts";
import { oneOf } from "./values.ts";
import { readSettings } from "./yaml-text.ts";

const MAX_FILE_BYTES = 256 * 1024;
const MAX_FAULTS = 20;

export const presetText = (name: string) => readFileSync(new URL(`${name}.yaml`, presetFolder), "utf8");

export const studyText = (path: string) =>
  decodeBuffer(readFileSync(path), { transportLayerEncodingLabel: "utf-8" });

/** Loads a study file, or a preset by its name. */
export function loadStudy(nameOrFile: string): Study {
  const preset = oneOf(presetNames).safeParse(nameOrFile).data;
  const file = existsSync(nameOrFile) ? statSync(nameOrFile) : undefined;
  if (!file?.isFile()) {
    if (preset) return parseStudy(presetText(preset), preset);
    throw new Error(
      `There is no study file "${nameOrFile}". Name a file, or a preset: ${presetNames.join(", ")}.`,
    );
  }
  if (file.size > MAX_FILE_BYTES) {
    throw new Error(`${nameOrFile} is larger than ${MAX_FILE_BYTES / 1024} KiB, the limit for a study file.`);
  }
  const text = studyText(nameOrFile);
  if (/[\0\uFFFD]/.test(text)) throw new Error(`${nameOrFile} is not UTF-8 text. Save it again as UTF-8.`);
  return parseStudy(text, nameOrFile);
}

/** Parses a study. An error lists the faults that the schema finds, each as `file:line: cause and cure`. */
export function parseStudy(text: string, fileName: string): Study {
  const { settings, faultAt } = readSettings(text, fileName);
  const { data, error } = studySchema.safeParse(withPreset(settings));
  if (error) {
    const faults = error.issues.flatMap(({ path, message, ...issue }) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map((key) => ({ path: [...path, key], message }))
        : { path, message },
    );
    const lines = faults.slice(0, MAX_FAULTS).map(({ path, message }) => {
      const setting = path.findLast((part) => typeof part === "string");
      return faultAt(path, `"${setting}" ${message}`, `"${setting}" is missing. Add it.`);
    });
    throw new Error(lines.join("\n"));
  }
  try {
    return resolveStudy(data, dirname(fileName));
  } catch (error) {
    throw error instanceof SettingError ? new Error(faultAt(error.path, error.message)) : error;
  }
}

function withPreset(settings: Record<string, unknown>): Record<string, unknown> {
  const name = oneOf(presetNames).safeParse(settings.preset).data ?? (settings.arms ? undefined : "default");
  if (!name) return settings;
  const { control, comparison, ...preset } = readSettings(presetText(name), name).settings;
  // These two name the preset's arms, so they go when the arms do.
  return { ...preset, ...(settings.arms ? {} : { control, comparison }), ...settings };
}

/** Whether the file's `paused` line asks for a pause, whatever is wrong with the rest. */
export function asksForPause(path: string): boolean {
  try {
    return parseStudy(studyText(path).match(/^paused *:.*/im)?.[0] ?? "paused: false", path).paused;
  } catch {
    return false;
  }
}
