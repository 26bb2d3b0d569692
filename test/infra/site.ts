/** A deployment on the private network, run from the files that `init` wrote. */
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CADDY_ROOT } from "../../infra/caddyfile.ts";
import { withSetting } from "../../infra/study-edit.ts";
import { openBrowser } from "../../lab/browsers/steered.ts";
import { type Publisher, steeringScript } from "../../lab/publisher.ts";
import { articlePage, slot } from "../../lab/publisher-page.ts";
import { wildcardNames } from "../../study/arm-domain.ts";
import { loadStudy } from "../../study/file/load.ts";
import type { KeyType } from "../../tls/algorithms.ts";
import type { Chain } from "../../tls-endpoints/pki/chain.ts";
import { LabAuthority } from "../../tls-endpoints/pki/lab-authority.ts";

import { scratchFolder } from "../scratch.ts";
import { waitFor } from "../wait-for.ts";
import type { Host } from "./network.ts";
import { Systemd } from "./systemd.ts";
import { USER_AGENT } from "./user-agent.ts";

const binary = fileURLToPath(import.meta.resolve("#package/dist/firstflight.js"));

// Stands in for certbot and its CA. Like certbot, it runs the hook only for a certificate that is new.
const certbot = `#!/bin/sh
while [ $# -gt 0 ]; do
  case $1 in --cert-name) live=/etc/letsencrypt/live/$2;; --deploy-hook) hook=$2;; esac
  shift
done
! rm "$live/new" 2>/dev/null || RENEWED_LINEAGE=$live exec sh -c "$hook"`;

/** A user's home on a host, with `firstflight` on the PATH. */
export class Site {
  readonly host: Host;
  readonly home = scratchFolder();
  readonly data = join(this.home, "firstflight-data");
  readonly authority = new LabAuthority();
  readonly env: NodeJS.ProcessEnv = {
    HOME: this.home,
    PATH: `${this.home}/bin:${process.env.PATH}`,
    NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
  };
  readonly systemd: Systemd;

  constructor(host: Host) {
    this.host = host;
    this.#install("firstflight", `#!/bin/sh\nexec '${process.execPath}' '${binary}' "$@"`);
    this.systemd = new Systemd(host, this.home);
    this.#install("systemctl", this.systemd.systemctl);
    host.mount(join(this.home, "letsencrypt"), "/etc/letsencrypt");
    const folders = `work-dir = ${this.home}/certbot\nlogs-dir = ${this.home}/certbot\n`;
    writeFileSync(join(this.home, "letsencrypt/cli.ini"), folders);
  }

  #install(name: string, text: string): void {
    mkdirSync(join(this.home, "bin"), { recursive: true });
    writeFileSync(join(this.home, "bin", name), text, { mode: 0o755 });
  }

  read = (path: string) => readFileSync(join(this.data, path), "utf8");
  shell = (line: string) => this.host.run(["sh", "-c", line], { cwd: this.home, env: this.env });

  async succeed(line: string): Promise<string> {
    const { code, stdout, stderr } = await this.shell(line);
    assert.equal(
      code,
      0,
      `${line}\n${stdout}${stderr}${this.systemd.started.map(({ log }) => log).join("")}`,
    );
    return stdout;
  }

  /** For many viewers that share one address. */
  liftAddressCaps(): void {
    const study = ["plans_per_address_per_minute", "impressions_per_address_per_hour"].reduce(
      (text, cap) => withSetting(text, ["collector", cap], "1000000"),
      this.read("study.yaml"),
    );
    writeFileSync(join(this.data, "study.yaml"), study);
  }

  /** Gets or renews the probe certificates, with no ACME. `alter` may swap a chain for another. */
  async certify(alter = async (chain: Chain, _type: KeyType) => chain): Promise<void> {
    this.#install("certbot", certbot);
    const study = loadStudy(join(this.data, "study.yaml"));
    const { certificates, endpoints } = study;
    for (const type of Object.keys(certificates) as KeyType[]) {
      const chain = await alter(await this.authority.issue(type, wildcardNames(study)), type);
      const folder = join(this.home, "letsencrypt/live", `${endpoints.domain}-${type}`);
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, "new"), "");
      writeFileSync(join(folder, "fullchain.pem"), chain.certificates.join(""));
      writeFileSync(join(folder, "privkey.pem"), chain.key.export({ type: "pkcs8", format: "pem" }));
    }
    writeFileSync(join(this.home, "roots.pem"), this.authority.roots.join(""));
    await this.succeed("sh firstflight-data/infra/certificates.sh");
  }

  /** Runs a unit straight from infra/, and waits until it is up. */
  async start(name: "front" | "collector" | "endpoints", more: NodeJS.ProcessEnv = {}) {
    // No certificate is ever asked of a public CA.
    if (name === "front") assert.match(this.read("infra/Caddyfile"), /^\ttls internal$/m);
    const service = this.systemd.run(this.read(`infra/firstflight-${name}.service`), more);
    const isUp = () => (name === "front" ? this.#caddyListens() : /Dashboard:|Serving/.test(service.log));
    await waitFor(`the ${name}`, isUp, 30_000).catch((error) =>
      assert.fail(`${error.message}\n${service.log}`),
    );
    return service;
  }

  async #caddyListens(): Promise<boolean> {
    const { stdout } = await this.host.run(["ss", "-Hltn", "sport = :80"]);
    return (
      stdout !== "" &&
      existsSync(join(this.data, "caddy/certificates/local/study.example.org/study.example.org.json"))
    );
  }

  get frontRoot(): string {
    return this.read(CADDY_ROOT);
  }
}

/** A browser that trusts `roots`, and looks names up in the private network's DNS. */
export function openViewer(publisher: Publisher, roots: string[], thirdPartyCookies = false) {
  return openBrowser("chromium", publisher, {
    roots,
    dnsDomain: "example.org",
    preferences: { cookie_controls_mode: thirdPartyCookies ? 0 : 1 },
    args: [`--user-agent=${USER_AGENT}`],
  });
}

/** A tag as an ad server would deliver it outside the GDPR's reach. */
export const expandMacros = (tag: string) =>
  tag
    .replace(/\$\{GDPR\}/g, "0")
    .replace(/%%CACHEBUSTER%%|\$\{CACHEBUSTER\}/g, "1234")
    .replace(/%%CLICK_URL_UNESC%%|\$\{CLICK_URL\}|\$\{CLICKTHROUGH\}/g, "https://ads.example/click?id=7&to=");

/** A publisher's page with a cross-origin slot, which holds `markup`. */
export function publishAd(publisher: Publisher, markup: string) {
  const ad = publisher.publish("ad", `<!doctype html><body style="margin:0">${markup}`);
  const content = slot("cross-origin", { url: ad.url, html: "" }) + steeringScript;
  return { ad, page: publisher.publish("publisher", articlePage(content)) };
}

export const INIT =
  "firstflight init --domain study.example.org --address 192.0.2.10 --private-ca " +
  "--operator Test --contact tls@example.org --retention-days 30 --basis none";
