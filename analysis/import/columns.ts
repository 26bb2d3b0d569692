/** The columns of a file of measurements. Each reader gives only what may be stored. */
import { hash } from "node:crypto";
import { FifoMap } from "toad-cache";
import { type Outcome, outcomes, type Viewer } from "../../study/rows.ts";
import { columnKey } from "./cells.ts";
import { detached, type Names } from "./names.ts";
import type { Column, Columns } from "./sheet.ts";
import { type CellReader, isMissing, readNumber, readTime, readTruth } from "./spelling.ts";

export type Classify = (userAgent: string) => Omit<Viewer, "country" | "hosting" | "seen">;

const END_OF_TIME = Date.UTC(2106, 0) / 1000;
const MAX_POSITION = 255;
const REMEMBERED_AGENTS = 50_000;

export const measurementColumns = (classify: Classify, names: Names) =>
  ({
    impression: { read: readImpression, repeats: true, aliases: ["impression_id"] },
    time: { ...time, aliases: ["timestamp"] },
    suite: { read: (text) => names.suite.read(text) || refuseEmpty() },
    tcp_ms: milliseconds,
    tls_ms: milliseconds,
    connect_ms: { ...milliseconds, optional: true },
    browser: { read: names.browser.read, optional: true },
    os: { read: names.os.read, optional: true, aliases: ["operating_system"] },
    user_agent: { read: agents(classify, names), repeats: true, optional: true },
    cold: { read: readTruth, optional: true },
    outcome: { read: readOutcome, optional: true },
    position: { read: readPosition, optional: true },
    device: { read: names.device.read, optional: true },
    country: {
      read: (text) => names.country.read(text.length === 2 ? text.toUpperCase() : text),
      optional: true,
    },
  }) satisfies Columns;

function refuseEmpty(): never {
  throw new Error("is empty. Fill it in, or remove the row.");
}

/** The file's own id may name a person, so only its hash goes on. */
function readImpression(text: string): string {
  const id = text.endsWith("0") ? text.replace(/^(\d+)\.0+$/, "$1") : text;
  return hash("sha256", id || refuseEmpty(), "binary");
}

function storable(second: number): number {
  if (second >= 0 && second < END_OF_TIME) return second;
  throw new Error("is not between 1970 and 2105.");
}

const time: Column<number> = {
  read: (text, spelling) => storable(readTime(text, spelling)),
  take: (value) => (value instanceof Date ? storable(Math.floor(value.getTime() / 1000)) : undefined),
};

const milliseconds: Column<number | null> = {
  read: (text, spelling) => readNumber(text.endsWith("ms") ? text.slice(0, -2).trim() : text, spelling),
  take: (value) => (typeof value === "number" && !Number.isNaN(value) ? value : undefined),
};

const readPosition: CellReader<number | null> = (text, spelling) => {
  const position = readNumber(text, spelling);
  if (position === null || (Number.isInteger(position) && position >= 0 && position <= MAX_POSITION))
    return position;
  throw new Error(`is not a whole number from 0 to ${MAX_POSITION}.`);
};

const outcomeWords = new Map<string, Outcome>([
  ...outcomes.map((outcome) => [columnKey(outcome), outcome] as const),
  ["success", "ok"],
  ["timeout", "timed_out"],
]);

function readOutcome(text: string): Outcome {
  const outcome = outcomeWords.get(text) ?? (isMissing(text) ? "ok" : outcomeWords.get(columnKey(text)));
  if (outcome) return outcome;
  throw new Error(`is not one of: ${outcomes.join(", ")}.`);
}

function agents(classify: Classify, names: Names) {
  function coded(text: string) {
    const agent = classify(isMissing(text) ? "" : text);
    return {
      ...agent,
      browser: names.browser.code(agent.browser),
      os: names.os.code(agent.os),
      device: names.device.code(agent.device),
      browser_engine: names.browser_engine.code(agent.browser_engine),
    };
  }
  const known = new FifoMap<ReturnType<typeof coded>>(REMEMBERED_AGENTS);
  return (text: string) => {
    let agent = known.get(text);
    if (!agent) {
      agent = coded(text);
      known.set(detached(text), agent);
    }
    return agent;
  };
}
