import { EventEmitter, once } from "node:events";
import { createServer, type OutgoingHttpHeaders, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { FifoMap } from "toad-cache";
import { listen } from "../common/listen.ts";

/**
 * Lets the lab steer the page that it is in: the page asks for code to run, and sends back the result.
 * The browsers thus need no driver, and behave as they do for a viewer.
 */
export const steeringScript = `<script>(async () => {
  for (let result = null; ; ) {
    const code = await (await fetch("/next", { method: "POST", body: JSON.stringify(result ?? null) })).text();
    try { result = { value: await (0, eval)(code) }; } catch (error) { result = { error: String(error) }; }
  }
})().catch(() => {})</script>`;

/** One host's steered page. */
export class Tab {
  readonly url: string;
  readonly #polls = new EventEmitter<{ poll: [result: { value?: unknown; error?: string }] }>();
  #waiting?: ServerResponse;

  constructor(url: string) {
    this.url = url;
  }

  /** Resolves once the page is running and idle. */
  async ready(): Promise<void> {
    if (!this.#waiting) await once(this.#polls, "poll");
  }

  /** Evaluates JavaScript in the page. */
  async run(code: string): Promise<unknown> {
    await this.ready();
    this.#waiting?.end(code);
    this.#waiting = undefined;
    const [{ value, error }] = await once(this.#polls, "poll");
    if (error) throw new Error(error);
    return value;
  }

  /** Sends the page elsewhere, after which it answers no more. */
  async leaveFor(url: string): Promise<void> {
    await this.ready();
    this.#waiting?.end(`location.replace(${JSON.stringify(url)}), new Promise(() => {})`);
    this.#waiting = undefined;
  }

  onPoll(body: string, response: ServerResponse): void {
    this.#waiting = response;
    this.#polls.emit("poll", JSON.parse(body) ?? {});
  }
}

interface Site {
  html: string;
  headers: OutgoingHttpHeaders;
  tab: Tab;
}

const MAX_SITES = 1000;

/** Serves each page on a site of its own, so that a browser's storage and partitioned caches start empty. */
export async function startPublisher() {
  const sites = new FifoMap<Site>(MAX_SITES);
  let count = 0;
  const server = createServer({ requestTimeout: 0 }, async (request, response) => {
    const site = sites.get(request.headers.host ?? "");
    if (site && request.url === "/next")
      return site.tab.onPoll(await text(request).catch(() => "null"), response);
    if (!site || request.url !== "/") return response.writeHead(404).end();
    response
      .writeHead(200, { "content-type": "text/html", "cache-control": "no-store", ...site.headers })
      .end(site.html);
  });
  const port = await listen(server);
  return {
    port,
    /** `role` starts the hostname. */
    publish(role: string, html: string, headers: OutgoingHttpHeaders = {}): Tab {
      const host = `${role}-${++count}.localhost:${port}`;
      const tab = new Tab(`http://${host}/`);
      sites.set(host, { html, headers, tab });
      return tab;
    },
    close: () => server.close().closeAllConnections(),
  };
}

export type Publisher = Awaited<ReturnType<typeof startPublisher>>;
