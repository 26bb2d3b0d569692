/** What a deployment needs of the Internet: a parent zone (Knot), a recursive resolver (Unbound), and a CA (Pebble). */
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { get } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { writeFiles } from "../../common/write-files.ts";
import { rootZoneSettings } from "../../lab/name-server.ts";
import { LabAuthority } from "../../tls-endpoints/pki/lab-authority.ts";
import { scratchFolder } from "../scratch.ts";
import { waitFor } from "../wait-for.ts";
import { type Host, RESOLVER } from "./network.ts";
import type { Site } from "./site.ts";

const CA = "ca.example.net";
export const ACME_SERVER = `https://${CA}:14000/dir`;

const unbound = `server:
  interface: ${RESOLVER}
  access-control: 0.0.0.0/0 allow
  root-hints: hints
  do-not-query-localhost: no
  do-ip6: no
  module-config: "iterator"
  username: ""
  chroot: ""
  directory: ""
  pidfile: ""
  use-syslog: no
`;
const ROOT = ". 300 NS root.example.net.\nroot.example.net. 300 A 127.0.0.2\n";
const pebble = {
  listenAddress: ":14000",
  managementListenAddress: ":15000",
  certificate: "chain.pem",
  privateKey: "key.pem",
  httpPort: 80,
  tlsPort: 443,
};

/** `delegation` is the records that the user adds to the parent zone. */
export async function startAuthorities(host: Host, delegation: string[]) {
  const [folder, authority] = [scratchFolder(), new LabAuthority()];
  const { certificates, key } = await authority.issue("ecdsa-p256", [CA]);
  const zone = [". 300 SOA root.example.net. root.example.net. 1 1 1 1 1", ROOT, `${CA}. 300 A ${RESOLVER}`];
  writeFiles(
    folder,
    Object.entries({
      "knot.conf": rootZoneSettings("127.0.0.2@53"),
      "root.zone": [...zone, ...delegation, ""].join("\n"),
      "unbound.conf": unbound,
      hints: ROOT,
      "pebble.json": JSON.stringify({ pebble }),
      "chain.pem": certificates.join(""),
      "key.pem": key.export({ type: "pkcs8", format: "pem" }),
    }),
  );
  async function start(command: string, ready: RegExp, env = {}) {
    const server = host.start(command.split(" "), { ...process.env, ...env }, folder);
    await waitFor(command, () => ready.test(server.log) || !server.isRunning());
    if (!server.isRunning()) throw new Error(server.log);
    return server;
  }
  const steady = { PEBBLE_VA_NOSLEEP: "1", PEBBLE_WFE_NONCEREJECT: "0", PEBBLE_AUTHZREUSE: "100" };
  const startResolver = () => start("unbound -d -c unbound.conf", /start of service/);
  let [resolver] = await Promise.all([
    startResolver(),
    start("knotd --config knot.conf", /\[\.\] loaded/),
    start(`pebble -config pebble.json -dnsserver ${RESOLVER}:53`, /Listening on/, steady),
  ]);
  const request = () => once(get(`https://${CA}:15000/roots/0`, { ca: authority.roots }), "response");
  const root = await waitFor("the CA's root", () =>
    request().then(
      ([response]) => text(response),
      () => "",
    ),
  );
  return {
    root,
    /** Empties the resolver's cache, as if no viewer had come this way before. */
    async forget() {
      await resolver.stop();
      resolver = await startResolver();
    },
    /** Has a host trust the CA, as it would a public one. */
    trustOn(site: Site) {
      const path = join(site.home, "roots.pem");
      writeFileSync(path, [root, ...authority.roots].join(""));
      site.host.mount(path, "/etc/ssl/certs/ca-certificates.crt");
      // Node has a list of its own.
      site.env.NODE_EXTRA_CA_CERTS = path;
      site.systemd.env.NODE_EXTRA_CA_CERTS = path;
    },
  };
}
