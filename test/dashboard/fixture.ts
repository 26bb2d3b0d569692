import assert from "node:assert/strict";
import { after } from "node:test";
import { startAnalystServer } from "../../server/analyst/app.ts";
import { openStore } from "../../store/open.ts";
import { scratchFolder } from "../scratch.ts";
import { launchBrowser, settled } from "./browser.ts";

export { settled };

const browser = await launchBrowser();
const closers = [];
const faults = [];
after(async () => {
  await browser.close();
  for (const close of closers.reverse()) await close();
  assert.deepEqual([...new Set(faults)], []);
});

/** Follows a login link in a new profile. An uncaught error or a breach of the page's policy fails the file. */
export async function openLink(link, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, ...options });
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on(
    "console",
    (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()),
  );
  await page.goto(link);
  await page.locator("#app h1").waitFor();
  await settled(page);
  return page;
}

/** A dashboard over an empty store of its own, which ends with the test file. */
export async function startDashboard() {
  const dataFolder = scratchFolder();
  const store = await openStore(dataFolder);
  const server = await startAnalystServer({ store, dataFolder, host: "127.0.0.1", port: 0 });
  closers.push(
    () => store.close(),
    () => server.close(),
  );
  const open = (query = "", options = {}) => openLink(server.loginUrl.replace("#", `?${query}#`), options);
  return { store, dataFolder, server, open };
}

export const cardOf = (page, title) => page.getByRole("region", { name: title, exact: true });

export async function goTo(page, title) {
  await page.getByRole("navigation").getByRole("link", { name: title }).click();
  await settled(page);
}

/** Turns a figure's card to its table, and reads that. */
export async function tableOf(card) {
  const button = card.getByRole("button", { name: "Table" });
  if ((await button.getAttribute("aria-pressed")) === "false") await button.click();
  const [names, ...rows] = await card
    .locator("table")
    .first()
    .evaluate((table) => [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent)));
  return rows.map((cells) => Object.fromEntries(names.map((name, index) => [name, cells[index]])));
}
