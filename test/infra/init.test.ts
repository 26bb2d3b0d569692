import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { shellWord } from "../../infra/certbot.ts";
import { newSiteKey, publicKeyOf, seal, unseal } from "../../infra/sites/seal.ts";
import { withSetting } from "../../infra/study-edit.ts";
import { studyFile } from "../../infra/study-file.ts";
import { Deck } from "../../study/deck.ts";
import { loadStudy, parseStudy } from "../../study/file/load.ts";
import { presetNames } from "../../study/file/schema.ts";
import { binary } from "../cli.ts";
import { scratchFolder } from "../scratch.ts";

const answers = {
  domain: "study.example.org",
  address: "192.0.2.10,2001:db8::10",
  operator: "Networks Group",
  contact: "tls@example.org",
  "retention-days": "30",
  basis: "none",
};

const settings = {
  name: "x",
  domain: "a.example",
  probeDomain: "b.example",
  port: 443,
  retentionDays: 1,
  campaigns: [],
};

function init(flags, { data = join(scratchFolder(), "data"), input = "" } = {}) {
  const args = Object.entries(flags).flatMap(([name, value]) =>
    value === undefined ? [] : value === true ? [`--${name}`] : [`--${name}`, value],
  );
  const result = spawnSync(process.execPath, [binary, "init", "--data", data, ...args], {
    input,
    encoding: "utf8",
  });
  const read = (path) => readFileSync(join(data, path), "utf8");
  return { ...result, data, read, study: () => loadStudy(join(data, "study.yaml")) };
}

const layouts = {
  "one host": answers,
  "two hosts": { ...answers, "endpoints-address": "192.0.2.11", preset: "post-quantum" },
  "a rehearsal": {},
};
for (const [layout, flags] of Object.entries(layouts)) {
  test(`for ${layout}, each file passes its own checker and nothing private is public`, () => {
    const { status, stderr, data, read } = init(flags, {
      data: join(scratchFolder(), `it's 100%25 "my" $data`),
    });
    assert.equal(status, 0, stderr);
    const infra = join(data, "infra");
    const named = (pattern) => readdirSync(infra).filter((name) => pattern.test(name));
    const check = (program, ...args) => {
      const result = spawnSync(program, args, { cwd: infra, encoding: "utf8" });
      assert.deepEqual([result.error, result.status, result.stderr], [undefined, 0, ""], program);
      return result.stdout;
    };

    check("sh", "-n", "certificates.sh");
    assert.equal(named(/^knot/).length, Number(layout === "one host"));
    if (layout === "one host") {
      const knot = spawnSync("/usr/sbin/knotc", ["--config", "../infra/knot.conf", "zone-check"], {
        cwd: join(data, "dns"),
      });
      assert.equal(knot.status, 0, String(knot.stderr));
    }
    check("systemd-analyze", "verify", ...named(/\.service$/).map((name) => `./${name}`));
    for (const unit of named(/\.service$/))
      assert.match(read(`infra/${unit}`), /^User=(?!root$).*^NoNewPrivileges=yes/ms);

    // Adapting runs nothing, so no CA is asked.
    const { admin, apps } = JSON.parse(check("caddy", "adapt", "--config", "Caddyfile"));
    assert.equal(admin.disabled, true);
    assert.equal(JSON.stringify(apps.tls ?? {}).includes('"internal"'), layout === "a rehearsal");
    assert.equal(JSON.stringify(apps.http).includes("proxy_protocol"), layout !== "two hosts");

    const services = named(/^compose/).flatMap((file) =>
      Object.entries(
        JSON.parse(check("docker-compose", "--file", file, "config", "--format", "json")).services,
      ),
    );
    assert.deepEqual(services.map(([name]) => name).sort(), [
      "clickhouse",
      "collector",
      "endpoints",
      "front",
    ]);
    const { working_dir, volumes } = Object.fromEntries(services).collector;
    assert.ok(volumes.some(({ target, read_only }) => target === working_dir && !read_only));
    for (const [name, { ports = [], network_mode, user, command, environment }] of services) {
      for (const { host_ip } of ports) assert.equal(host_ip, "127.0.0.1");
      assert.doesNotMatch(String(command), /host/);
      if (name === "clickhouse")
        assert.deepEqual([network_mode, environment.CLICKHOUSE_PASSWORD.length], [undefined, 48]);
      else assert.match(user, /^[1-9]/);
    }

    const secrets = readdirSync(join(data, "secrets")).map((name) => `secrets/${name}`);
    assert.equal(secrets.length, 4);
    for (const path of [".", "secrets", "certificates", ...secrets])
      assert.equal(statSync(join(data, path)).mode & 0o77, 0, path);
    for (const file of named(/^(?!sites$)/))
      assert.ok(!read(`infra/${file}`).includes(read("secrets/endpoint-report").trim()));
  });
}

test("it asks for what the flags leave out, and takes answers as people type them", () => {
  const input =
    " HTTPS://Study.Example.org/ \r\nNetworks Group\ntls@example.org\n45 days\nPublic interest: see #4\n192.0.2.10; 2001:db8::10\n";
  const { stderr, study, read } = init({}, { input });
  assert.match(stderr, /how many days.*no consent signal/s);
  const { retention_days, consent, collector, endpoints, certificates } = study();
  assert.deepEqual(
    [retention_days, consent.no_signal_basis, collector.url, endpoints.domain, Object.keys(certificates)],
    [
      45,
      "Public interest: see #4",
      "https://study.example.org",
      "probe.study.example.org",
      ["rsa-2048", "ecdsa-p256"],
    ],
  );
  assert.match(read("infra/dns.zone"), /^\*\.probe\.study\.example\.org\. 300 IN AAAA 2001:db8::10$/m);
});

test("a missing or bad answer names its flag, and nothing is written", () => {
  for (const [change, message] of [
    [{ "retention-days": undefined }, /Give --retention-days/],
    [{ basis: undefined }, /Give --basis/],
    [{ basis: "yes" }, /--basis must state the basis in words/],
    [{ domain: "study.example.org {\n}" }, /--domain must be a domain name/],
    [{ address: "192.0.2" }, /--address must be IP addresses/],
    [{ "probe-domain": "example.org" }, /lies within the probe domain/],
  ]) {
    const { status, stderr, data } = init({ ...answers, ...change });
    assert.match(stderr, message);
    assert.deepEqual([status, existsSync(data)], [1, false]);
  }
});

test("a second run keeps the study and the secrets, and follows edits", () => {
  const { data, read, study } = init({ ...answers, basis: "No." });
  assert.equal(study().consent.no_signal_basis, undefined);
  const [secret, edited] = [
    read("secrets/endpoint-report"),
    read("study.yaml").replaceAll("study.example", "tls.example"),
  ];
  writeFileSync(join(data, "study.yaml"), edited);
  assert.match(
    init({ "retention-days": "5" }, { data }).stderr,
    /exists, so --retention-days would have no effect/,
  );
  assert.equal(init({}, { data }).status, 0);
  assert.deepEqual([read("secrets/endpoint-report"), read("study.yaml")], [secret, edited]);
  assert.match(read("infra/dns.zone"), /^tls\.example\.org\. 300 IN A 192\.0\.2\.10$/m);

  init({ ...answers, force: true }, { data });
  assert.equal(read(readdirSync(data).find((name) => name.startsWith("study.yaml."))), edited);
});

test("a rehearsal that is edited into a real study keeps neither its address nor its private CA", () => {
  const { data, read } = init({});
  writeFileSync(join(data, "study.yaml"), read("study.yaml").replaceAll("localhost", "study.example.org"));
  assert.match(init({}, { data }).stderr, /Give --address/);
  init({ address: "192.0.2.10" }, { data });
  assert.doesNotMatch(read("infra/Caddyfile"), /tls internal/);
});

test("on a real domain every preset has only arms that a public CA can sign, and init names the rest", () => {
  for (const name of presetNames) {
    const preset = loadStudy(name);
    const study = parseStudy(studyFile({ ...settings, preset }), "x");
    assert.doesNotThrow(() => new Deck(study), name);
    const signable = preset.arms.filter(({ key }) => /^(rsa|ecdsa)/.test(key));
    assert.deepEqual([study.arms, study.comparison], [signable, preset.comparison], name);
    for (const { chain } of study.arms) assert.ok(study.certificates[chain], name);
  }
  assert.match(init({ ...answers, preset: "post-quantum" }).stderr, /Left out tls13-mldsa: no public CA/);
});

test("a server that has a name needs one record, and a folder of release 0.1 stays with its DNS provider", () => {
  const { stdout, data, read } = init({ ...answers, "name-server": "vm7.example.org" });
  assert.deepEqual(stdout.match(/\S+ 300 IN .*/g), ["study.example.org. 300 IN NS vm7.example.org."]);
  writeFileSync(join(data, "infra/hosts.json"), '{"front":["192.0.2.10"],"endpoints":[],"private_ca":false}');
  assert.match(init({}, { data }).stdout, /\*\.probe\.study\.example\.org\. 300 IN A 192\.0\.2\.10/);
  assert.deepEqual(
    readdirSync(join(data, "infra")).filter((name) => /knot|^zone|dns\.service/.test(name)),
    [],
  );
  assert.doesNotMatch(read("infra/certificates.sh"), /rfc2136/);
});

test("a rehearsal avoids ports that are taken, and says how to start it", async (t) => {
  const taken = [8080, 8443].map((port) => createServer().listen(port, "127.0.0.1"));
  t.after(() => taken.map((server) => server.close()));
  await Promise.allSettled(taken.map((server) => once(server, "listening")));
  const { stdout, study, read } = init({});
  assert.notEqual(study().endpoints.port, 8443);
  assert.notEqual(JSON.parse(read("infra/hosts.json")).ports.collector, 8080);
  assert.match(stdout, /This is a rehearsal.*\n.* apply\n/);
});

test("commands take the store from the file that the services read, unless the shell says otherwise", () => {
  const { data, read } = init({});
  writeFileSync(join(data, "secrets/environment"), '\uFEFFFIRSTFLIGHT_CLICKHOUSE_URL="nonsense"\r\n');
  assert.ok(
    read("infra/firstflight-collector.service").includes(`EnvironmentFile=-${data}/secrets/environment`),
  );
  const sql = (env) =>
    spawnSync(process.execPath, [binary, "--data", data, "sql", "SELECT 1"], { env, encoding: "utf8" });
  assert.match(sql({}).stderr, /FIRSTFLIGHT_CLICKHOUSE_URL must look like/);
  assert.equal(sql({ FIRSTFLIGHT_CLICKHOUSE_URL: "" }).status, 0);
});

test("an edit keeps the study's comments and spellings, and bad words for a site change nothing", () => {
  const edited = withSetting("name: 2027.10 # ours\r\nPaused: no\r\n", ["paused"], "true");
  assert.equal(edited, "name: 2027.10 # ours\nPaused: true\n");
  const { data, read } = init(answers);
  const before = read("study.yaml");
  for (const [name, address, key, message] of [
    ["main", "192.0.2.20", "ab".repeat(32), /is the site that init set up/],
    ["tokyo", "192.0.2.10", "ab".repeat(32), /belongs to another/],
    ["tokyo", "192.0.2.20", "abc", /--key must be/],
  ]) {
    const args = ["--data", data, "add-site", name, "--address", address, "--key", key, "--dry-run"];
    assert.match(spawnSync(process.execPath, [binary, ...args], { encoding: "utf8" }).stderr, message);
  }
  assert.equal(read("study.yaml"), before);
});

test("a sealed secret opens with its site's key alone", () => {
  const key = newSiteKey();
  const sealed = seal("the secret", publicKeyOf(key));
  assert.equal(unseal(sealed, key), "the secret");
  assert.throws(() => unseal(sealed, newSiteKey()));
});

test("any text stays text in the study file and in the shell", () => {
  const text = fc
    .string({ unit: "binary", minLength: 1, maxLength: 40 })
    .filter((each) => each === each.trim());
  const preset = loadStudy("default");
  fc.assert(
    fc.property(text, text, (name, basis) => {
      const { operator, consent } = parseStudy(
        studyFile({ ...settings, preset, operator: { name, contact: name }, basis }),
        "x",
      );
      assert.deepEqual([operator.name, consent.no_signal_basis], [name, basis]);
    }),
    { seed: 1, numRuns: 100 },
  );
  const words = fc.sample(fc.string({ minLength: 1 }), { seed: 1, numRuns: 200 });
  const echoed = execFileSync("sh", ["-c", `printf '%s\\n' ${words.map(shellWord).join(" ")}`], {
    encoding: "utf8",
  });
  assert.equal(echoed, `${words.join("\n")}\n`);
});
