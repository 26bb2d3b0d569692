import { chromium, type Page } from "playwright-core";
import { findChromium, unusedFeatures } from "../../lab/browsers/chromium.ts";

// This list replaces Playwright's, so it repeats those that its input and navigation rely on.
const disabled = [
  ...unusedFeatures,
  "PaintHolding",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
];

/** Chromium, unable to reach any host but this one. */
export const launchBrowser = () =>
  chromium.launch({
    executablePath: findChromium(),
    args: [
      `--disable-features=${disabled}`,
      "--disable-gpu",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });

/** Waits until every card has its answer and every figure is drawn. */
export const settled = (page: Page) =>
  page.waitForFunction(() => document.querySelector("h1") && !document.querySelector("[aria-busy=true]"));
