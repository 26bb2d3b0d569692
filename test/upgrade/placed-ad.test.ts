// Ad servers keep serving the script that was uploaded to them, whatever the collector has become.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { labFor } from "../lab/fixture.ts";
import { oldPath } from "./fixture.ts";

for (const method of ["iframe", "fetch"]) {
  test(`an ad that was placed before the upgrade still measures, by ${method}`, async (t) => {
    const study = `name: placed\nmethod: ${method}\ncontrol: none\ncold_probes: false\narms: [tls13-x25519, rsa-rsa-gcm]`;
    const lab = await labFor((close) => t.after(close), study);
    const script = readFileSync(oldPath("probe.js"), "utf8").replace(
      "http://localhost:8080",
      lab.study.collector.url,
    );
    const browser = await lab.openBrowser("chromium");
    const { probes } = await lab.impress(browser, { ad: `<script data-gdpr="0">${script}</script>` });
    const measured = probes.map(({ suite, outcome, tls }) => [suite, outcome, tls >= 19]);
    assert.deepEqual(measured.sort(), [
      ["rsa-rsa-gcm", "ok", true],
      ["tls13-x25519", "ok", true],
    ]);
  });
}
