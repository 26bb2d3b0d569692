/** Stands in for systemd on one host. It runs a unit's command with that unit's environment, folder and capabilities. */
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { parseEnv } from "node:util";
import type { Host } from "./network.ts";

type Service = ReturnType<Host["start"]>;

export class Systemd {
  /** Each service that was started, with its log. */
  readonly started: Service[] = [];
  /** The text of a `systemctl` that asks this object. */
  readonly systemctl: string;
  /** For every service. */
  readonly env: NodeJS.ProcessEnv = { NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE };
  readonly #host: Host;
  readonly #folder: string;
  readonly #services = new Map<string, Service>();
  readonly #enabled = new Set<string>();
  /** The units as the last daemon-reload would have read them. */
  #loaded = new Map<string, string>();

  constructor(host: Host, home: string) {
    [this.#host, this.#folder] = [host, join(home, "units")];
    host.mount(this.#folder, "/etc/systemd/system");
    const socket = join(home, "systemd");
    this.systemctl = `#!/bin/sh\nexit $(echo "$@" | socat -t60 - UNIX:${socket})`;
    createServer({ allowHalfOpen: true }, async (caller) => {
      const [verb = "", ...words] = String(await once(caller, "data"))
        .trim()
        .split(" ");
      const done = await this.#obey(verb, words.at(-1) ?? "", words.includes("--now"));
      caller.end(done ? "0" : "1");
    })
      .listen(socket)
      .unref();
  }

  service = (name: string) => this.#services.get(`firstflight-${name}.service`) as Service;

  async #obey(verb: string, unit: string, now: boolean): Promise<boolean> {
    if (verb === "is-active") return this.#services.get(unit)?.isRunning() ?? false;
    if (verb === "is-enabled") return this.#enabled.has(unit);
    if (verb === "daemon-reload") {
      const read = (name: string) => [name, readFileSync(join(this.#folder, name), "utf8")] as const;
      this.#loaded = new Map(readdirSync(this.#folder).map(read));
      return true;
    }
    const text = this.#loaded.get(unit);
    if (!text || !["enable", "disable", "start", "stop", "restart"].includes(verb)) return false;
    if (verb === "enable") this.#enabled.add(unit);
    if (verb === "disable") this.#enabled.delete(unit);
    if (verb === "stop" || verb === "restart" || (verb === "disable" && now))
      await this.#services.get(unit)?.stop();
    if (verb.endsWith("start")) this.#services.set(unit, this.run(text));
    return true;
  }

  run(unit: string, more: NodeJS.ProcessEnv = {}): Service {
    const values = (setting: string) =>
      [...unit.matchAll(new RegExp(`^${setting}=-?(.+)$`, "gm"))].map(([, value = ""]) => value);
    const files = values("EnvironmentFile").filter((path) => existsSync(path));
    const env = parseEnv(
      [...values("Environment"), ...files.map((path) => readFileSync(path, "utf8"))].join("\n"),
    );
    const capabilities = [
      "-all",
      ...values("CapabilityBoundingSet").map((each) => each.toLowerCase().replace("cap_", "+")),
    ];
    const command = values("ExecStart").flatMap((line) => line.split(" "));
    const service = this.#host.start(
      ["setpriv", `--bounding-set=${capabilities}`, "--no-new-privs", ...command],
      { ...this.env, ...env, ...more },
      values("WorkingDirectory")[0],
    );
    this.started.push(service);
    return service;
  }
}
