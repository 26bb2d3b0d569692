/** A rehearsal installs nothing: its services are children of the command, and end with it. */
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { spawnBound } from "../../common/child.ts";
import { Closers } from "../../common/closers.ts";
import { type Deployment, serviceCommands } from "../deployment.ts";
import { infraFiles, writeDeployment } from "../files.ts";
import { isFrontUp } from "./services.ts";

/** Runs the services until `stopped` settles or one of them ends, and calls `onReady` once the front answers. */
export async function rehearse(deployment: Deployment, stopped: Promise<void>, onReady: () => void) {
  writeDeployment(deployment, infraFiles(deployment));

  const closers = new Closers();
  // Services that start together complain of each other's absence, which matters only if one then stops.
  let complaints = "";
  let isReady = false;
  const failures = Object.entries(serviceCommands(deployment)).map(async ([name, command]) => {
    const child = spawnBound(command, {
      stdio: ["ignore", "inherit", "pipe"],
      env: { ...process.env, XDG_DATA_HOME: deployment.dataFolder },
    });
    child.stderr?.on("data", (text) => {
      if (isReady) process.stderr.write(text);
      else complaints += text;
    });
    const exited = once(child, "close");
    closers.defer(() => {
      child.kill();
      return exited;
    });
    await exited;
    throw new Error(`The rehearsal's ${name} stopped.\n${complaints}`.trim());
  });
  const ended = Promise.race([stopped, ...failures]).then(() => true);
  try {
    do if (await Promise.race([ended, setTimeout(200, false)])) return;
    while (!(await isFrontUp(deployment)));
    [isReady, complaints] = [true, ""];
    onReady();
    await ended;
  } finally {
    await closers.close();
  }
}
