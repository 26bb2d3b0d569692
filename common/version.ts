import { readFileSync } from "node:fs";

/** This release of Firstflight. */
export const { version: VERSION, description: DESCRIPTION }: { version: string; description: string } =
  JSON.parse(readFileSync(new URL(import.meta.resolve("#package/package.json")), "utf8"));
