/** Serves the dashboard's files, and the routes of the pages that have their own. */
import { readFile } from "node:fs/promises";
import etag from "@fastify/etag";
import type { FastifyPluginAsync } from "fastify";
import { exportRoutes } from "../../export/page/routes.ts";
import { serverCostRoutes } from "../../server-cost/routes.ts";
import type { Store } from "../../store/store.ts";
import { surveyRoutes } from "../../survey/routes.ts";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data: blob:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // No text can become markup, except the templates in the script itself.
  "require-trusted-types-for 'script'",
  "trusted-types lit-html",
].join("; ");

// Addresses are relative, so the dashboard also works under a proxy's prefix.
const PAGE = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Firstflight</title><link rel="icon" href="icon.svg"><link rel="stylesheet" href="app.css">
<script defer src="app.js"></script>
<div id="app"></div><noscript>The dashboard needs JavaScript. "firstflight report" gives the same results.</noscript>`;

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#1f56c3"/>
<path d="M6 6l12 4-12 4 12 4" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>`;

const built = (name: string) =>
  readFile(new URL(import.meta.resolve(`#package/dist/server/analyst/${name}`)));

const fileRoutes: FastifyPluginAsync = async (app) => {
  const files = [
    ["/", "text/html; charset=utf-8", PAGE],
    ["/icon.svg", "image/svg+xml", ICON],
    ["/app.css", "text/css; charset=utf-8", await built("app.browser.css")],
    ["/app.js", "text/javascript; charset=utf-8", await built("app.browser.js")],
  ] as const;
  const headers = { "cache-control": "private, no-cache", "content-security-policy": POLICY };
  await app.register(etag);
  for (const [path, type, body] of files)
    app.get(path, (_request, reply) => reply.type(type).headers(headers).send(body));
};

export const dashboardRoutes =
  (store: Store, dataFolder: string): FastifyPluginAsync =>
  async (app) => {
    // Beside a collector, the operator's listener answers this first.
    app.get("/readyz", () => ({ problems: [] }));
    for (const routes of [fileRoutes, exportRoutes, serverCostRoutes, surveyRoutes])
      app.register(routes, { store, dataFolder });
  };
