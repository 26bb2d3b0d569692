/** Publishers with the IAB's own consent library, and a collector that records every request. */
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { GVL, PurposeRestriction, TCModel, TCString } from "@iabtechlabtcf/core";
import { buildSync } from "esbuild";
import { probePage } from "../../client/scripts.ts";
import { listen } from "../../common/listen.ts";

export const VENDOR = 755;

/** A real TC string, as a consent tool makes it from a viewer's choices. `restriction` is on purpose 10. */
export function tcString({ purposes = [1, 10], vendors = [VENDOR], restriction = undefined } = {}) {
  const named = (id) => ({ id, name: `${id}`, description: "", illustrations: [] });
  const lists = {
    legIntPurposes: [],
    flexiblePurposes: [10],
    specialPurposes: [],
    features: [],
    specialFeatures: [],
  };
  const gvl = new GVL({
    gvlSpecificationVersion: 3,
    vendorListVersion: 1,
    tcfPolicyVersion: 4,
    lastUpdated: "2026-01-01T00:00:00Z",
    purposes: Object.fromEntries([1, 7, 10].map((id) => [id, named(id)])),
    specialPurposes: {},
    features: {},
    specialFeatures: {},
    stacks: {},
    vendors: { [VENDOR]: { ...named(VENDOR), purposes: [1, 7, 10], ...lists } },
  });
  const model = Object.assign(new TCModel(gvl), { cmpId: 2, cmpVersion: 1, isServiceSpecific: true });
  model.purposeConsents.set(purposes);
  model.vendorConsents.set(vendors);
  if (restriction !== undefined)
    model.publisherRestrictions.add(VENDOR, new PurposeRestriction(10, restriction));
  return TCString.encode(model);
}

const [{ text: library }] = buildSync({
  stdin: { contents: 'export { CmpApi } from "@iabtechlabtcf/cmpapi"', resolveDir: import.meta.dirname },
  bundle: true,
  minify: true,
  globalName: "iab",
  write: false,
}).outputFiles;
const stub = readFileSync(fileURLToPath(import.meta.resolve("@iabtechlabtcf/stub")), "utf8");

/** The stub alone takes calls and never answers. `decide(tcString, uiShown)` loads the rest. */
const toolCode = (decision) => `${stub};\n${library}
  window.decide = (...state) => (window.tool ??= new iab.CmpApi(2, 1, true)).update(...state);
  ${decision.length > 0 ? `decide(...${JSON.stringify(decision)})` : ""}`;

export const consentTool = (...decision) => `<body><script>${toolCode(decision)}</script>`;

/** A tool that is not in the page until `arrive()` is called. */
export const absentTool = (...decision) =>
  `<body><script>function arrive() { ${toolCode(decision)} }</script>`;

/** A tool that arrives just after the page, and so its slots, have loaded. */
export const lateTool = (...decision) =>
  `${absentTool(...decision)}<script>addEventListener("load", () => setTimeout(arrive, 100))</script>`;

export const [yes, no] = [tcString(), tcString({ purposes: [], vendors: [] })];

/** A tool that is only a function, and spares a slot of the same origin the wait for one. */
export const noGdprTool =
  "<script>__tcfapi = (command, version, answer) => answer({ gdprApplies: false }, true)</script>";

/** Notes what the ad throws or stores. It goes in the ad's own frame. */
export const spy = `<script>
  var faults = [], stored = [];
  addEventListener("error", ({ message }) => faults.push(message));
  addEventListener("unhandledrejection", ({ reason }) => faults.push(String(reason)));
  for (const [{ prototype }, name] of [[Storage, "getItem"], [Storage, "setItem"], [LockManager, "request"]]) {
    const real = prototype[name];
    prototype[name] = function (...args) { stored.push(name + " " + args[0]); return real.apply(this, args); };
  }
</script>`;

/** Each case has a collector of its own, at /CASE, whose plans hold two probes on the same server. */
export async function startRecorder() {
  const cases = new Map();
  const server = createServer(async (request, response) => {
    const [, name, route] = new URL(request.url, "http://x").pathname.split("/");
    const record = cases.get(name);
    const body = await text(request).catch(() => "");
    if (!record) return response.writeHead(404).end();
    record.requests.push(route);
    response.setHeader("access-control-allow-origin", "*");
    if (route === "plan") {
      record.asked.push(JSON.parse(body));
      if (record.asked.at(-1).s === 1) return response.writeHead(204).end();
      const u = [1, 2].map((n) => `${record.url}/probe/${n}`);
      return response.end(JSON.stringify({ t: "token", u, f: 0, w: 60_000, ...record.plan }));
    }
    if (route === "beacon") {
      record.beacons.push(JSON.parse(body));
      return response.writeHead(204).end();
    }
    if (route === "probe") await record.duringProbe?.();
    response.setHeader("timing-allow-origin", "*");
    response.setHeader("content-type", route.endsWith(".js") ? "text/javascript" : "text/html");
    response.end(route === "probe" ? (record.files.probe ?? probePage().join("")) : record.files[route]);
  });
  const port = await listen(server);
  return {
    open() {
      const record = {
        url: `http://127.0.0.1:${port}/${cases.size}`,
        requests: [],
        asked: [],
        beacons: [],
        files: {},
      };
      cases.set(String(cases.size), record);
      return record;
    },
    close: () => server.close().closeAllConnections(),
  };
}
