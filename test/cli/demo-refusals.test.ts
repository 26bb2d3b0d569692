import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import which from "which";
import { cli } from "../cli.ts";
import { scratchFolder } from "../scratch.ts";

test("a bad option, or one that the link cannot obey, names the cause", async () => {
  const faults = [
    ["--browsers chromium,netscape", /"netscape" is not one of: chromium, firefox, webkit/],
    ["--loss 1,50", /--loss must be a number from 0 to 30/],
    ["--study http3 --link relay", /QUIC arms need the packet link/],
    ["--study http3 --congestion bbr", /Caddy's QUIC has a fixed/],
  ].map(async ([args, message]) => {
    const { code, stderr } = await cli(["demo", ...args.split(" "), "--data", scratchFolder()]);
    assert.equal(code, 1);
    assert.match(stderr, message);
  });
  await Promise.all(faults);
});

test("without the tools for a packet link, a large chain is not measured on a relay unasked", async () => {
  const PATH = scratchFolder();
  symlinkSync(which.sync("setpriv"), join(PATH, "setpriv"));
  const { code, stderr } = await cli(
    ["demo", "--study", "post-quantum", "--exit", "--data", scratchFolder()],
    {
      env: { ...process.env, PATH },
    },
  );
  assert.equal(code, 1);
  assert.match(stderr, /no packet link.*large chain of tls13-mldsa.*--link relay/);
});
