/** The API and the pages. Each gets a new server, which remembers no answer. */
import assert from "node:assert/strict";
import { formats, viewNames } from "../../analysis/views/view.ts";
import { startCli } from "../../test/cli.ts";
import { launchBrowser, settled } from "../../test/dashboard/browser.ts";
import { LIMIT_MS, type Stopwatch } from "./stopwatch.ts";

const FILTER = "country=US&device=mobile&metric=connect";
const BETWEEN = "between=os:Android,iOS";

const routes = [
  "/api/views",
  "/api/choices",
  ...viewNames.map((name) => `/api/views/${name}${name === "contrast" ? `?${BETWEEN}` : ""}`),
  ...viewNames.map((name) => `/api/views/${name}?${FILTER}${name === "contrast" ? `&${BETWEEN}` : ""}`),
  "/api/views/curve.svg?x=chain_bytes",
  "/api/views/percentiles?by=browser,browser_version,os,country",
  ...[...formats, "vl.json"].map((format) => `/api/views/percentiles.${format}`),
  "/api/server-cost/runs",
  "/api/server-cost/beside-latency",
  "/api/survey/scans",
  "/api/survey/report",
  "/api/exports",
];

const startDashboard = (data: string) => startCli(["dashboard", "--data", data], /(http\S+)\/login#(\S+)/);

export async function timeRoutes(watch: Stopwatch, data: string): Promise<void> {
  const { match, close } = await watch.time("dashboard, until ready", () => startDashboard(data));
  const [, origin, token] = match;
  async function ask(path: string, body?: object) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const method = body ? "POST" : "GET";
    const response = await fetch(origin + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    assert(response.ok, `${path}: ${text}`);
    return text;
  }
  const get = (path: string) => watch.time(`GET ${path}`, () => ask(path));
  const post = (path: string, body: object) =>
    watch.time(`POST ${path}`, () => ask(path, body), LIMIT_MS.job);
  try {
    for (const path of routes) await get(path);
    const { draft, content_hash } = JSON.parse(await post("/api/exports", { revise: 1 }));
    await get(`/api/exports/${draft}`);
    await get(`/api/exports/${draft}/files/privacy-report.md`);
    await post(`/api/exports/${draft}/approval`, { reviewer: "Benchmark", content_hash });
    await get(`/api/exports/${draft}/archive`);
    for (const path of ["/login", "/logout"]) await watch.time(`POST ${path}`, () => ask(path, {}));
  } finally {
    await close();
  }
}

/** From a click in the menu until every card is drawn. */
export async function timePages(watch: Stopwatch, data: string): Promise<void> {
  const [{ match, close }, browser] = await Promise.all([startDashboard(data), launchBrowser()]);
  try {
    const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
    page.setDefaultTimeout(LIMIT_MS.job);
    async function time(title: string, open: () => Promise<unknown>) {
      await watch.time(`page: ${title}`, () => open().then(() => settled(page)));
      assert.deepEqual(await page.getByRole("alert").allTextContents(), []);
    }
    await time("Overview, from the login link", () =>
      page.goto(match[0]).then(() => page.locator("#app h1").waitFor()),
    );
    const [overview, ...others] = await page.getByRole("navigation").getByRole("link").all();
    for (const link of others) await time(await link.innerText(), () => link.click());
    await overview?.click();
    await settled(page);
    await time(`Overview, ${FILTER}`, () => page.goto(`${page.url()}&${FILTER}`));
  } finally {
    await Promise.all([browser.close(), close()]);
  }
}
