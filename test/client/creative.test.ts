import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { createCanvas } from "@napi-rs/canvas";
import fc from "fast-check";
import Fastify from "fastify";
import { bundleCreative } from "../../client/creative/bundle.ts";
import { html } from "../../client/creative/html.ts";
import { readImage } from "../../client/creative/image.ts";
import { noticePage } from "../../client/creative/notice.ts";
import { checkRules } from "../../client/creative/rules.ts";
import { sizes } from "../../client/creative/sizes.ts";
import { bannerScript } from "../../client/scripts.ts";
import { publicRoutes } from "../../server/collector/public-files.ts";
import { loadStudy, parseStudy } from "../../study/file/load.ts";
import { cli } from "../cli.ts";
import { scratchFolder } from "../scratch.ts";
import { unzip } from "../zip.ts";

const settings = `name: x
campaigns: [spring]
collector: { url: "https://study.example.org" }
operator: { name: "<script>Zoë & 100%c</script>", contact: tls@example.org }
retention_days: 30\n`;
const study = parseStudy(settings, "x");

async function creative(args, data = scratchFolder(), text = settings) {
  if (text) writeFileSync(join(data, "study.yaml"), text);
  const out = join(data, "out");
  const result = await cli(["creative", "--out", out, "--data", data, ...args]);
  return { ...result, data, out, read: (path) => readFileSync(join(out, path)) };
}

function picture(width, height, paddingBytes = 0) {
  const path = join(scratchFolder(), "Banner.PNG");
  writeFileSync(
    path,
    Buffer.concat([createCanvas(width, height).toBuffer("image/png"), randomBytes(paddingBytes)]),
  );
  return path;
}

test("with no study it writes the default one's creative, for localhost", async () => {
  const { code, read, stdout } = await creative([], undefined, "");
  assert.equal(code, 0);
  assert.equal(String(read("probe.js")), bannerScript(loadStudy("default")));
  assert.match(stdout, /Ad Manager line item +no +It points at this machine/);
});

test("a public study gets every size and form, with each platform's macros and verdict", async () => {
  const { code, stdout, stderr, read, out } = await creative(["--campaign", "Spring", "--format", "json"]);
  assert.equal(code, 0, stderr);
  assert.deepEqual(
    JSON.parse(stdout).platforms.map(({ accepts }) => accepts),
    ["yes", "yes", "yes", "after review", "after review", "after review", "no"],
  );
  assert.match(JSON.parse(stdout).platforms[2].note, /only sites with a consent tool/);
  assert.match(stderr, /place them again after changing "name" or "consent"/);
  assert.deepEqual(
    ["html5", "prebid"].map((folder) => readdirSync(join(out, folder)).length),
    [8, 24],
  );
  const macros = (path) =>
    String(read(path))
      .match(/%%\w+%%|\$\{\w+\}|%[a-z]/g)
      .join(" ")
      .replaceAll("$", "");
  assert.equal(macros("ad-manager/728x90-iframe.html"), "%%CACHEBUSTER%% {GDPR} %%CLICK_URL_UNESC%%");
  assert.equal(macros("dv360/728x90-iframe.html"), "{CACHEBUSTER} {GDPR} {CLICK_URL}");
  assert.equal(macros("prebid/728x90-javascript.html"), "{CLICKTHROUGH}");
  assert.equal(macros("cm360/728x90-iframe.html"), "%n {GDPR} %c");
  assert.equal(macros("cm360/728x90-mraid.html"), "{GDPR} %c");
  const zip = await unzip(read("html5/728x90.zip"));
  assert.deepEqual(Object.keys(zip), ["index.html", "probe.js"]);
  assert.match(
    String(Buffer.from(zip["index.html"])),
    /width=728,height=90.*var clickTag = "https:\/\/study\.example\.org\/notice";.*"spring"/s,
  );
});

test("an image replaces the banner and the earlier run's files, and the collector serves it", async () => {
  const path = picture(600, 500);
  const { data } = await creative([]);
  const { read, out } = await creative(["--image", path], data);
  assert.deepEqual(readdirSync(join(out, "html5")), ["300x250.zip"]);
  assert.deepEqual(Buffer.from(Object.values(await unzip(read("html5/300x250.zip")))[2]), readFileSync(path));

  const app = Fastify().register(publicRoutes(() => study, data));
  const follow = (markup) => app.inject(/ src="https:\/\/study\.example\.org([^"#]+)/.exec(markup)[1]);
  const image = await follow((await follow(String(read("prebid/300x250-iframe.html")))).body);
  assert.deepEqual([image.headers["content-type"], image.rawPayload], ["image/png", readFileSync(path)]);
  for (const url of [
    "/image/..%2Fstudy.yaml",
    "/image/0123456789abcdef.png",
    "/ad/1x1",
    "/ad/300x250/%22x",
  ]) {
    assert.equal((await app.inject(url)).statusCode, 404, url);
  }
});

test("bad input and a broken rule each fail with the cure", async () => {
  const cases = [
    [["--campaign", "autumn"], /does not list the campaign "autumn".*use one of: spring/],
    [["--image", picture(301, 250)], /is 301x250 pixels\. Make it one of 300x250/],
    [["--image", import.meta.filename], /is not a PNG, JPEG or GIF/],
    [["--image", picture(300, 250), picture(600, 500)], /Two images are for 300x250/],
  ];
  for (const [args, message] of cases) {
    const { code, stderr, out } = await creative(args);
    assert.match(stderr, message);
    assert.deepEqual([code, existsSync(out)], [1, false]);
  }
  const heavy = await creative(["--image", picture(320, 50, 49_000)]);
  assert.equal(heavy.code, 1);
  assert.match(heavy.stderr, /320x50 weighs over 50 kB.*Compress/);
  assert.match(heavy.stdout, /DV360 +no/);
});

test("an image of any type that was cut short is refused", () => {
  const canvas = createCanvas(300, 250);
  const gif = Buffer.from("4749463839612c01fa00800000000000ffffff2c00000000010001000002024401003b", "hex");
  for (const bytes of [canvas.toBuffer("image/png"), canvas.toBuffer("image/jpeg"), gif]) {
    const path = join(scratchFolder(), "banner");
    writeFileSync(path, bytes);
    assert.equal(readImage(path).size.name, "300x250");
    writeFileSync(path, bytes.subarray(0, Math.floor(bytes.length * 0.9)));
    assert.throws(() => readImage(path), /is cut short/);
  }
});

test("each rule catches what it names", async () => {
  const [zip, tag] = (await bundleCreative({ study, sizes: [sizes[0]], images: [] })).creatives;
  const changed = (base, from, to) => ({ ...base, markup: base.markup.replace(from, to) });
  const breaking = [
    changed(tag, "https://study", "http://study"),
    changed(tag, "https://study.example.org/notice", "/notice"),
    changed(zip, "_blank", "_top"),
    changed(zip, "var clickTag", "var c"),
    changed(tag, "%%CLICK_URL_UNESC%%", ""),
    changed(tag, "</script>", ";x%n</script>"),
    changed(tag, "</script>", ";`$" + "{x}`</script>"),
    { ...zip, fileBytes: [150_000] },
    { ...zip, fileBytes: Array(10).fill(1) },
  ];
  const broken = (creatives) =>
    checkRules(creatives).flatMap(({ faults }, index) => (faults.length > 0 ? [index] : []));
  assert.deepEqual(broken([zip, tag]), []);
  assert.deepEqual(
    breaking.map((each) => broken([each])),
    checkRules([]).map((_, index) => [index]),
  );
});

test("the notice says who measures, what is kept and how to opt out, and follows the study", async () => {
  let current = study;
  const app = Fastify().register(publicRoutes(() => current));
  const { body } = await app.inject("/notice");
  assert.match(
    body,
    /Zo&#235;.*mailto:tls@example\.org.*Global Privacy Control.*consent tool.*does not send.*after 30 days/s,
  );
  assert.doesNotMatch(body, /<script|your country|ASN|this basis/);
  assert.match(body, /up to 9 short tests.*about 200 kB.*IPv4 or IPv6.*counts for 90 days/s);
  assert.doesNotMatch(body, /QUIC|resumed|filler/);
  assert.equal((await app.inject("/notice/")).body, body);
  const withGpc = await app.inject({
    url: "/notice",
    headers: { "sec-gpc": "1", "accept-encoding": "gzip, br" },
  });
  assert.match(String(gunzipSync(withGpc.rawPayload)), /so it is not measured/);

  const more = `consent: { vendor: 12, no_signal_basis: Public interest }`;
  current = parseStudy(
    settings.replace('org" }', 'org", country_database: c.mmdb, asn_database: a.mmdb }') + more,
    "x",
  );
  assert.match(
    (await app.inject("/notice")).body,
    /vendor 12.*this basis: Public interest.*your country.*ASN/s,
  );
  assert.match(String(noticePage(loadStudy("default"))), /does not name its operator.*no date for deleting/s);
});

test("the notice and its traffic cover QUIC, resumed and payload arms, as they are dealt", () => {
  const arms = `viewer_budget_kb: 2000
arms:
  - tls13-x25519
  - { id: q, suite: tls13-x25519, transport: quic }
  - { id: r, suite: tls13-x25519, session: resumed }
  - { id: p, suite: tls13-x25519, payload_kb: [300, 500] }\n`;
  const notice = (more) => String(noticePage(parseStudy(settings + arms + more, "x")));
  assert.match(notice(""), /up to 7 short.*QUIC.*connect twice.*up to 500 kB of filler.*about 9\d0 kB/s);
  assert.match(notice("arms_per_impression: 2"), /up to 3 short.*about 5\d0 kB/s);
});

test("any text becomes plain ASCII with no markup or macro, and reads back the same", () => {
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.string({ unit: "binary" })), (text) => {
      const markup = String(html`${text}`);
      assert.doesNotMatch(markup, /[<>"'%$]|[^ -~]|&(?!#\d+;)/);
      assert.equal(
        markup.replace(/&#(\d+);/g, (_, code) => String.fromCodePoint(code)),
        text,
      );
    }),
    { seed: 1 },
  );
});
