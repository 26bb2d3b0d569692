import { after } from "node:test";
import { openStore } from "../store/open.ts";
import { scratchFolder } from "./scratch.ts";

/** A data folder whose store stays open until the test file ends, which spares each command the engine's start. */
export async function heldDataFolder(): Promise<string> {
  const folder = scratchFolder();
  const store = await openStore(folder);
  after(() => store.close());
  return folder;
}
