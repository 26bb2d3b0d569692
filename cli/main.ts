#!/usr/bin/env node
import { readdirSync } from "node:fs";
import { Command } from "commander";
import { DESCRIPTION, VERSION } from "../common/version.ts";
import { loadEnvironment } from "../infra/environment.ts";
import { handBack } from "../store/folder-owner.ts";

const program = new Command("firstflight")
  .description(DESCRIPTION)
  .version(VERSION)
  .option("--data <dir>", "the data folder", process.env.FIRSTFLIGHT_DATA ?? "firstflight-data")
  .hook("preAction", (command) => loadEnvironment(command.opts().data))
  .configureHelp({ showGlobalOptions: true, sortSubcommands: true })
  .showHelpAfterError("Add --help to see the usage.");

// Each file declares one command, and loads its heavy imports only when it runs.
const folder = new URL("cli/commands/", import.meta.url);
const commands = await Promise.all(readdirSync(folder).map((file) => import(new URL(file, folder).href)));
for (const { register } of commands) register(program);

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

process.on("exit", () => handBack(program.opts().data));

try {
  await program.parseAsync();
} catch (error) {
  console.error(process.env.FIRSTFLIGHT_DEBUG ? error : `firstflight: ${(error as Error).message}`);
  process.exit(1);
}
