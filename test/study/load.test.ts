import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { coldArms } from "../../study/arm.ts";
import { loadStudy, parseStudy } from "../../study/file/load.ts";
import { scratchFolder } from "../scratch.ts";

const ids = (arms) => arms.map(({ id }) => id);
const parse = (text) => parseStudy(text, "s.yaml");

test("the default study has six suites, an A/A arm and a cold probe for each chain", () => {
  const { arms, control } = loadStudy("default");
  assert.deepEqual(ids(arms), [
    "rsa-rsa-gcm",
    "ecdhe-rsa-gcm",
    "ecdhe-ecdsa-gcm",
    "tls13-x25519",
    "tls13-p256",
    "tls13-mlkem",
    "tls13-x25519-aa",
  ]);
  assert.deepEqual(control, { a: "tls13-x25519", b: "tls13-x25519-aa" });
  assert.equal(arms[3].definition, arms[6].definition);
  assert.equal(new Set(arms.map(({ definition }) => definition)).size, 6);
  assert.deepEqual(ids(coldArms(arms)), ["ecdhe-rsa-gcm", "ecdhe-ecdsa-gcm"]);
});

test("the other presets hold what they promise", () => {
  const paper = loadStudy("paper-2014");
  assert.deepEqual(ids(paper.arms), ["ecdhe-ecdsa", "rsa-rsa", "dhe-rsa", "ecdhe-rsa", "dhe-dsa"]);
  assert.equal(paper.order, "fixed");
  const padding = new Set(loadStudy("post-quantum").arms.map(({ paddingBytes }) => paddingBytes));
  assert.deepEqual([...padding], [0, 6000, 9000, 12_000, 14_000, 16_000]);
});

test("a definition is stable, since stored rows carry it", () => {
  assert.equal(loadStudy("default").arms[3].definition, "2b2c2188");
});

test("a cold probe uses the arm of its chain that most browsers accept", () => {
  const { arms } = parse("name: x\narms: [dhe-rsa, tls13-mlkem, ecdhe-ecdsa, tls13-p256, ecdhe-rsa]");
  assert.deepEqual(ids(coldArms(arms)), ["ecdhe-rsa", "tls13-p256"]);
});

test("a study typed loosely is the same study", () => {
  const clean = `name: my-study
cold_probes: false
timeout_ms: 5000
arms:
  - { id: a, version: "1.2", cipher: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, group: P-256, key: rsa-3072 }`;
  const loose = `\uFEFF# mine\r
Name: My-Study\r
Cold-Probes:\u00a0No\r
timeout ms: "5000"\r
campaigns:\r
\r
ARMS:\r
  - { ID: A, version: TLSv1.2, cipher: ecdhe-rsa-aes128-gcm-sha256, group: secp256r1, key: RSA 3072 }\r\n`;
  const file = join(scratchFolder(), "loose.yaml");
  for (const encoding of ["utf8", "utf16le"]) {
    writeFileSync(file, loose, encoding);
    assert.deepEqual(loadStudy(file), parse(clean));
  }
});

test("numbers may have units and separators, and lists may be on one line", () => {
  const typed = `---
name: “x”
arms: tls13-x25519, tls13-mlkem
timeout_ms: 2.5 s
sample: 7%
retention_days: 1.000 days
consent:
  purposes: 1; 7
comparison:
  a: tls13-x25519
  b: tls13-mlkem
  margin_ms: 0,5 ms
  target_pairs: 10,000
---`;
  const clean = `{ name: x, arms: [tls13-x25519, tls13-mlkem], timeout_ms: 2500, sample: 0.07, retention_days: 1000,
    consent: { purposes: [1, 7] }, comparison: { a: tls13-x25519, b: tls13-mlkem, margin_ms: 0.5, target_pairs: 10000 } }`;
  assert.deepEqual(parse(typed), parse(`\`\`\`yaml\n${clean}\n\`\`\`\n`));
  assert.deepEqual([parse(typed).sample, parse(typed).comparison.target_pairs], [0.07, 10_000]);
});

test("text that looks like a number stays as it was typed", () => {
  const { campaigns, operator } = parse("campaigns: [2027.10, 007]\noperator: { name: A, contact: +441234 }");
  assert.deepEqual([campaigns, operator.contact], [["2027.10", "007"], "+441234"]);
});

test("a basis of no, or of none, is no basis for measuring", () => {
  const basis = (typed) => parse(`consent:\n  no_signal_basis: ${typed}`).consent.no_signal_basis;
  for (const typed of ["false", "No", "none", "off", "N/A", '""'])
    assert.equal(basis(typed), undefined, typed);
  assert.throws(() => basis("true"), /s.yaml:2: "no_signal_basis" must state the basis in words/);
  assert.equal(basis("No law here asks for consent"), "No law here asks for consent");
  const { operator } = parse("operator: { name: A, contact: B, ethics_approval: false }");
  assert.equal(operator.ethics_approval, undefined);
});

test("an arm's own setting wins over a merged one, however each is spelt", () => {
  const { arms } = parse(`name: x
arms:
  - &first { id: a, suite: tls13-x25519, padding-kb: 3, certificate: my-chain }
  - { id: b, padding_kb: 9, <<: *first }
Certificates:
  my-chain: { Chain: a.pem, Key: b.pem }`);
  assert.deepEqual([arms[0].paddingBytes, arms[1].paddingBytes], [3000, 9000]);
});

test("a file full of faults names only the first twenty", () => {
  const text = Array.from({ length: 20_000 }, (_, index) => `k${index}: 1\n`).join("");
  assert.throws(
    () => parse(text),
    ({ message }) => message.split("\n").length === 20,
  );
});

test("a file that names a preset changes only what it says", () => {
  const study = parse("preset: post-quantum\nname: mine\nmethod: fetch");
  assert.deepEqual(study, { ...loadStudy("post-quantum"), name: "mine", method: "fetch" });
});

const arm = (settings) =>
  `name: x\narms:\n  - tls13-x25519\n  - id: b\n${settings.map((s) => `    ${s}\n`).join("")}`;
for (const [text, message] of [
  ["name: x\nmetod: fetch", /^s\.yaml:2: "metod" is not a setting.*method/],
  ["name: x\n\nmethod: xhr", /^s\.yaml:3: "method" cannot be "xhr"\. Use one of: iframe, fetch/],
  ["name: x\nsample: 50", /^s\.yaml:2: "sample" must be a share from 0 to 1/],
  ["arms: [rsa-rsa]", /^s\.yaml:1: "name" is missing/],
  ["name: x\narms:\n  - rsa-rsa\n  - tls14", /^s\.yaml:4: "tls14" is not a suite\. Use one of: rsa-rsa/],
  ["name: x\narms:\n  - rsa-rsa\n  - rsa-rsa", /^s\.yaml:4: Two arms have the id/],
  ["name: x\narms:\n\t- rsa-rsa", /^s\.yaml:3: This is not valid YAML.*indent with spaces/],
  ["name: x\ncontrol: rsa", /^s\.yaml:2: "rsa" is not an arm/],
  ["name: x\ncertificates:\n  rsa: { chain: a, key: b }", /^s\.yaml:3: No arm uses the certificate "rsa"/],
  ["name: x\nSample: 1\nsample: 0", /"sample" is set twice/],
  ["name: x\nloop: &a [*a]", /nest at most/],
  ["name: x\ncomparison: { a: rsa-rsa, margin_ms: 0,5 }", /^s\.yaml:2: .*a comma ends a value, so "5"/],
  ["name: x\ncomparison:\n  margin_ms: 1,500", /s\.yaml:3: "margin_ms" .* written as 1500 or 1\.5/],
  ["name: x\ntimeout_ms: 10 kB", /^s\.yaml:2: "timeout_ms" must be a whole number/],
  ["name: x\n---\nname: y", /^s\.yaml:2: A file holds one study/],
  ["name: *x", /^s\.yaml:1: An alias cannot be expanded/],
  ["", /^s\.yaml:1: A study is/],
  [arm(["suite: rsa-rsa", "key: ecdsa-p256"]), /^s\.yaml:6: .*cannot use ecdsa-p256/],
  [arm(["suite: ecdhe-rsa", "group: X25519MLKEM768"]), /^s\.yaml:6: .*only in TLS 1\.3/],
  [arm(["suite: rsa-rsa", "engine: caddy"]), /^s\.yaml:6: .*Caddy refuses RSA key exchange.*engine: node/],
  [arm(["suite: dhe-rsa", "engine: caddy"]), /Caddy has no DHE/],
  [arm(["cipher: TLS_AES_256_GCM_SHA384", "engine: caddy"]), /Caddy ignores the choice of TLS 1\.3 cipher/],
]) {
  test(`an error names the line and the cure: ${message}`, () =>
    assert.throws(() => parse(text), { message }));
}

test("any edit of a study gives a study, or an error with a line", () => {
  const base = arm(["suite: dhe-rsa", "dh_bits: 3072"]).concat("consent: { purposes: [1] }\n");
  const edit = fc.tuple(fc.nat(base.length), fc.nat(6), fc.string({ maxLength: 6 }));
  const property = fc.property(edit, ([at, cut, insert]) => {
    try {
      assert.ok(parse(base.slice(0, at) + insert + base.slice(at + cut)).arms.length > 0);
    } catch (error) {
      assert.match(error.message, /^s\.yaml:\d+: /);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});
