import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { figureOf } from "../../analysis/figures/figure.ts";
import { renderSvgAndPdf } from "../../analysis/figures/render.ts";
import { formatView, svgOf } from "../../analysis/output/formats.ts";
import { views } from "../../analysis/views/all.ts";
import { generateSynthetic } from "../../bench/synthetic/generate.ts";
import { openStore } from "../../store/open.ts";
import { loadStudy } from "../../study/file/load.ts";
import { suites } from "../../study/suites.ts";
import { insertImpressions } from "../insert-impressions.ts";
import { scratchFolder } from "../scratch.ts";
import { quic, storeRun, tcp } from "./ladder-rows.ts";
import { impression, probe, times } from "./made-rows.ts";
import { countries, untidyRows } from "./untidy-rows.ts";

const folder = scratchFolder();
const store = await openStore(folder);
after(() => store.close());
writeFileSync(join(folder, "all.yaml"), `name: all\narms: [${[...suites.keys()]}]\ncontrol: tls13-x25519\n`);
await generateSynthetic(store, { study: loadStudy(join(folder, "all.yaml")), impressions: 2000, days: 3 });
await insertImpressions(store, untidyRows());
const untidy = { source: "imported", study: ["untidy"], a: "base" };
const synthetic = { source: "synthetic" };
const widthOf = (svg) => Number(/^<svg[^>]* width="([\d.]+)"/.exec(svg)[1]);

test("with 13 arms, every view fits its width, names its source, and prints in greys", async (t) => {
  const warn = t.mock.method(console, "warn");
  const asked = {
    contrast: { between: { dimension: "device", values: ["mobile", "desktop"] } },
    curve: await storeRun(store, "ladder", [tcp({ padding_kb: [0, 9] }), quic({ padding_kb: [0, 9] })]),
  };
  for (const [name, answer] of Object.entries(views)) {
    const view = await answer(store, { ...synthetic, ...asked[name] });
    assert(view.rows.length > 0, name);
    const [screen, print] = await Promise.all([
      svgOf(view, { theme: "dark", width: 900 }),
      svgOf(view, { theme: "print" }),
    ]);
    assert(
      widthOf(screen) <= 900 * 1.02 && widthOf(print) <= 238 * 1.02,
      `${name}: ${widthOf(screen)}, ${widthOf(print)}`,
    );
    for (const svg of [screen, print]) {
      assert.match(svg, new RegExp(`Source: ${view.source}`));
      assert.doesNotMatch(svg, /NaN|undefined|…/, name);
    }
    for (const [colour] of print.matchAll(/(?<=(?:fill|stroke)=")#\w{6}/g))
      assert.match(colour, /^#(..)\1\1$/, name);
  }
  assert.equal(warn.mock.callCount(), 0);
});

test("a suite has a colour of its own, which its A/A twin shares, the same under any filter and in any view", async () => {
  const { arms } = await views.percentiles(store, synthetic);
  assert.equal(new Set(arms.map(({ colour }) => colour)).size, 12);
  const some = await views.cdf(store, {
    ...synthetic,
    suite: ["tls13-x25519-aa", "rsa-rsa"],
    country: ["US"],
  });
  assert.deepEqual(
    some.arms,
    arms.filter(({ id }) => ["tls13-x25519-aa", "rsa-rsa"].includes(id)),
  );
});

test("a box shows its n, and an arm that always fails shows that", async () => {
  const view = await views.percentiles(store, { ...synthetic, by: [] });
  const svg = await svgOf(view);
  for (const { n } of view.rows) assert(n === 0 || svg.includes(`>n=${n.toLocaleString("en")} · `));
  assert.match(svg, />refused \([\d,]+\)</);
});

test("labels stay text in every format", async (t) => {
  const complaints = t.mock.method(console, "error");
  const names = [
    '<script>alert("x")</script>',
    "=1+1",
    "a\u001b[2J'],\"b",
    "constructor",
    "datum.value",
    "if",
    "a\u2028b\u2028c",
  ];
  const row = () =>
    impression(
      "odd",
      names.map((name, index) => probe(name, 20 + index)),
      { source: "imported", browser: names[0] },
    );
  await insertImpressions(store, times(8, row));
  for (const name of ["percentiles", "cdf", "support", "differences"]) {
    const view = await views[name](store, { source: "imported", study: ["odd"] });
    const [html, csv, table] = await Promise.all(
      ["html", "csv", "table"].map((format) => formatView(view, format)),
    );
    assert(!html.includes("<script") && html.includes("&lt;script&gt;"), name);
    assert(!html.includes("\u001b") && !table.includes("\u001b"), name);
    assert.match(csv, /(^|,)"'=1\+1",/m);
    for (const label of ["datum.value", "if", "constructor"])
      assert(textsOf(await svgOf(view)).includes(label), `${name}: ${label}`);
  }
  assert.equal(complaints.mock.callCount(), 0);
});

test("PNG and PDF are drawn with no browser, the same each time", async () => {
  const view = await views.percentiles(store, { ...synthetic, by: [] });
  const [png, pdf, again] = await Promise.all(
    ["png", "pdf", "pdf"].map((format) => formatView(view, format)),
  );
  assert.equal(png.toString("latin1", 1, 4), "PNG");
  assert(Math.abs(png.readUInt32BE(16) / 2 - widthOf(await svgOf(view))) < 1);
  assert.match(pdf.toString("latin1"), /^%PDF.*Arimo-Regular/s);
  assert(pdf.equals(again));
});

test("an empty view is drawn as its reason", async () => {
  const view = await views.cdf(store, { ...synthetic, browser: ["Mosaic"] });
  assert.match(JSON.stringify(figureOf(view)), /No impression matches/);
});

/** The texts that a figure draws, each with its lines joined. */
const textsOf = (svg) =>
  [...svg.matchAll(/<text[^>]*>(.*?)<\/text>/gs)].map(([, text]) =>
    text
      .replace(/<[^>]+>/g, " ")
      .replace(/\s+/g, " ")
      .trim(),
  );
const print = { theme: "print" };

test("long names stay whole in every view, within a column and within a phone's width", async () => {
  for (const name of ["percentiles", "cdf", "over-time", "support", "differences", "round-trips"]) {
    const view = await views[name](store, { ...untidy, by: [] });
    for (const look of [{ ...print, width: 238 }, { width: 340 }]) {
      const svg = await svgOf(view, look);
      assert(widthOf(svg) <= look.width * 1.01, `${name}: ${widthOf(svg)}`);
      for (const end of ["to 9 kB", "to 14 kB"]) assert(textsOf(svg).join(" ").includes(end), name);
    }
  }
});

test("one viewer who takes 9 s flattens no other group", async () => {
  const { values } = figureOf(await views.percentiles(store, untidy)).data;
  const reach = Object.fromEntries(values.map(({ group, to }) => [group, Math.ceil(to / 100) * 100]));
  assert.deepEqual(reach, { "Chrome, Linux": 200, "Firefox, Linux": 200, "Opera, Linux (own scale)": 9000 });
});

test("of 70 countries, the last is drawn when it has the effect", async () => {
  for (const name of ["percentiles", "cdf", "differences", "compare"]) {
    const view = await views[name](store, {
      ...untidy,
      b: "small",
      suite: ["base", "small"],
      by: ["country"],
    });
    assert.equal(view.rows.at(-1).group, countries[69]);
    const spec = figureOf(view, print);
    assert.match(spec.description, /Of 70 groups/, name);
    assert(
      spec.data.values.some(({ group, label }) => [group, label].includes(countries[69])),
      name,
    );
  }
});

test("in print the scale is linear unless asked, the plot is wide, and the heading can be left out", async () => {
  const view = await views.differences(store, untidy);
  const spec = figureOf(view, print);
  assert(spec.spec.width > 0.55 * 238);
  assert.doesNotMatch(JSON.stringify(spec), /symlog/);
  assert.match(await svgOf(view, { ...print, scale: "log" }), /log scale/);
  const bare = await svgOf(view, { ...print, bare: true });
  assert.doesNotMatch(textsOf(bare).join(), /Source|against/);
  assert.match(bare, /<desc>TLS handshake time against base. Source: imported/);
});

test("over time, the years are named and a line breaks at each gap", async () => {
  const view = await views["over-time"](store, {
    ...untidy,
    suite: ["base"],
    by: ["browser"],
    browser: ["Chrome", "Firefox"],
  });
  const svg = await svgOf(view);
  assert.match(textsOf(svg).join(), /Dec 2025.* 2026/);
  const [, path] = /aria-roledescription="line mark"[^>]* d="([^"]+)"/.exec(svg);
  assert.equal(path.match(/M/g).length, 3);
});

test("every saved format carries the source, the interim mark and the warnings", async () => {
  const view = {
    ...(await views.differences(store, untidy)),
    warnings: ["Mind the gap."],
    interim: { pairs: 1, target: 2 },
  };
  for (const format of ["svg", "html", "csv", "json", "parquet"]) {
    const file = String(await formatView(view, format));
    assert.match(file, /Source: imported/, format);
    assert.match(file, /Mind the gap/, format);
  }
  const lines = (await formatView(view, "csv")).trimEnd().split("\n");
  assert.equal(lines.length, view.rows.length + 1);
  assert.equal(
    lines[0].split(",").filter((name) => /^(source|interim|margin|baseline)$/.test(name)).length,
    4,
  );
  assert(
    textsOf(await svgOf(view))
      .join()
      .includes("Warning: Mind the gap."),
  );
});

test("a line of a curve may have any name, and a package's SVG has its description", async () => {
  const view = await views.curve(store, await storeRun(store, "names", [tcp({ padding_kb: [0, 9] })]));
  const rows = view.rows.map((row) => ({ ...row, line: "if" }));
  const { svg } = await renderSvgAndPdf(figureOf({ ...view, rows }, { bare: true }));
  assert(textsOf(svg).includes("if"));
  assert.match(svg, /<desc>[^<]*Source: lab/);
});

test("the axis of a narrow panel has more than one number", async () => {
  const view = await views.compare(store, { ...synthetic, by: ["device"] });
  const rows = view.rows.map((row) => ({ ...row, tail_diff: 0, tail_low: -0.04, tail_high: 0.04 }));
  for (const width of [1000, 1100, 1200, 1300]) {
    const axes = (await svgOf({ ...view, rows }, { width })).match(/X-axis.*?role-axis-label.*?<\/g>/g);
    assert.equal(axes.length, 3);
    for (const axis of axes) assert(axis.match(/opacity="1">[^<]/g).length > 1, `${width}`);
  }
});
