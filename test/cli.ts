import assert from "node:assert/strict";
import { type ExecFileOptions, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const binary = fileURLToPath(import.meta.resolve("#package/dist/firstflight.js"));

/** Runs the built command line to its end. */
export const cli = (args: string[], options: ExecFileOptions = {}) =>
  new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    execFile(
      process.execPath,
      [binary, ...args],
      { maxBuffer: 2 ** 28, ...options, encoding: "utf8" },
      (error, stdout, stderr) => resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });

/** Runs a command that must succeed, and gives its JSON. */
export async function answerOf(args: string[], data: string, env?: NodeJS.ProcessEnv) {
  const { code, stdout, stderr } = await cli([...args, "--format", "json", "--data", data], { env });
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

/** Starts a command that stays up, and waits for the line of its output that matches `ready`. */
export async function startCli(args: string[], ready: RegExp, { cwd }: { cwd?: string } = {}) {
  const child = spawn(process.execPath, [binary, ...args], { cwd, stdio: ["ignore", "pipe", "ignore"] });
  const close = async () => child.kill() && (await once(child, "exit"));
  for await (const line of createInterface(child.stdout)) {
    const match = ready.exec(line);
    if (match) return { match, close };
  }
  throw new Error(`${args.join(" ")} did not start.`);
}
