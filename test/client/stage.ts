/** One browser for many cases. Each has a collector that only records, and they run side by side in frames. */
import assert from "node:assert/strict";
import { after, before } from "node:test";
import { bundleCreative } from "../../client/creative/bundle.ts";
import { sizes } from "../../client/creative/sizes.ts";
import { launchBrowser } from "../../lab/browsers/launch.ts";
import { startPublisher, steeringScript } from "../../lab/publisher.ts";
import { slot } from "../../lab/publisher-page.ts";
import { parseStudy } from "../../study/file/load.ts";
import { bases } from "../../study/wire.ts";
import { waitFor } from "../wait-for.ts";
import { spy, startRecorder } from "./consent-stage.ts";

export const publisher = await startPublisher();
export const recorder = await startRecorder();
after(() => [publisher.close(), recorder.close()]);

/** A collector for one case, and the creative that points at it. */
export async function campaign(consent = "") {
  const record = recorder.open();
  const text = `name: x\ncampaigns: [spring]\ncollector: { url: "${record.url}" }\nconsent: { ${consent} }`;
  const study = parseStudy(text, "study.yaml");
  const { files } = await bundleCreative({ study, sizes: [sizes[0]], images: [], campaign: "spring" });
  record.files["probe.js"] = files.get("probe.js");
  return { record, study, files };
}

/** Opens a browser on a page that holds each publisher in a frame of its own. */
export function stage(name, options = {}) {
  const top = publisher.publish("stage", `<!doctype html><body>${steeringScript}`);
  let browser;
  before(async () => {
    browser = await launchBrowser(name, { roots: [], url: top.url, ...options });
    await Promise.race([top.ready(), browser.crashed]);
  });
  after(() => browser.close());

  // The page takes one order at a time.
  let last = Promise.resolve();
  const inTop = (code) => (last = last.then(() => top.run(code)));
  // All in one place, since a frame that is out of view gets its timers late.
  const add = (markup) =>
    inTop(
      `document.body.insertAdjacentHTML("beforeend", ${JSON.stringify(`<div style="position:fixed">${markup}</div>`)})`,
    );

  async function open(html) {
    const page = publisher.publish("publisher", `<!doctype html>${html}${steeringScript}`);
    await add(`<iframe width=400 height=300 src="${page.url}"></iframe>`);
    await page.ready();
    return page;
  }

  /** Shows Ad Manager's tag in a cross-origin slot. `gdpr` is what its macro expands to, if it does. */
  async function show({
    tool = "",
    gdpr,
    consent,
    first = "",
    file = "ad-manager/300x250-javascript.html",
    ...changes
  }) {
    const { wrap = (html) => html, place = (html) => html, prepare } = changes;
    const { record, files } = await campaign(consent);
    prepare?.(record);
    const tag = files.get(file).replace(/\$\{GDPR\}/, (macro) => gdpr ?? macro);
    const ad = publisher.publish("ad", `<!doctype html>${spy}${first}${place(tag)}${steeringScript}`);
    const page = await open(tool + wrap(slot("cross-origin", { url: ad.url, html: "" })));
    await ad.ready();
    return { record, ad, page };
  }
  return { open, show, add, inTop };
}

// This outlasts the ad's wait for a tool, on the same clock. A tool answers in order, so once it has answered
// a later call, the ad has had its own answer.
const settle = `(async () => {
  const pause = (ms) => new Promise((done) => setTimeout(done, ms));
  if (document.readyState !== "complete") await new Promise((loaded) => addEventListener("load", loaded));
  await pause(1100);
  await new Promise((done) => {
    addEventListener("message", ({ data }) => data.__tcfapiReturn?.callId === "last" && done());
    parent.postMessage({ __tcfapiCall: { command: "ping", version: 2, callId: "last" } }, "*");
    if (parent.length === 1) done();
  });
  await pause(100);
  return { faults, stored, cookie: document.cookie, frames: frames.length };
})()`;
export const settled = ({ ad }) => ad.run(settle);

export async function assertUntouched(shown) {
  assert.deepEqual(await settled(shown), { faults: [], stored: [], cookie: "", frames: 0 });
  assert.deepEqual(
    shown.record.requests.filter((route) => route !== "probe.js"),
    [],
  );
}

export const finished = (record) =>
  waitFor("the last beacon", () => record.beacons.some(({ p }) => p.length === 2), 30_000);

export async function assertMeasured({ record, ad }, basis) {
  await finished(record);
  const requests = record.requests.slice(record.requests.indexOf("plan"));
  // The first beacon travels beside the second probe, so only those two may arrive in either order.
  const raced = requests.splice(2, 2).sort();
  assert.deepEqual(
    [requests, raced],
    [
      ["plan", "probe", "beacon"],
      ["beacon", "probe"],
    ],
  );
  assert.deepEqual([bases[record.asked[0].b], record.asked[0].c], [basis, "spring"]);
  if (!ad) return;
  const [faults, frames, cookie, stored] = await ad.run("[faults, frames.length, document.cookie, stored]");
  assert.deepEqual([faults, frames, cookie], [[], 0, ""]);
  // It takes one lock, and reads and writes only its mark. A browser may deny a third party its storage.
  const calls = [...new Set(stored)].map((call) => call.replace(/-[0-9a-f]{8}$/, "-STUDY"));
  const marks = ["getItem firstflight-STUDY", "setItem firstflight-STUDY", "getItem firstflight"];
  const hasStorage = await ad.run("(() => { try { return !!localStorage; } catch { return false; } })()");
  assert.deepEqual(calls, ["request firstflight", ...(hasStorage ? marks : [])]);
}
