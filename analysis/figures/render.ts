/** Draws a Vega-Lite spec with no browser. */
import { fileURLToPath } from "node:url";
import { createCanvas, GlobalFonts, PDFDocument } from "@napi-rs/canvas";
import * as vega from "vega";
import { compile, type TopLevelSpec } from "vega-lite";
import { withDescription } from "./layout.ts";

/** What Vega exports for measuring text, and leaves out of its types. */
interface TextMeasuring {
  textMetrics: { width(item: object, text: string): number };
  font(item: object): string;
}

// The canvas keeps one face for each family.
for (const [weight, family] of [
  [400, "Arimo"],
  [700, "Arimo Bold"],
] as const) {
  const file = import.meta.resolve(`@fontsource/arimo/files/arimo-latin-${weight}-normal.woff2`);
  GlobalFonts.registerFromPath(fileURLToPath(file), family);
}

// Without a canvas of its own, Vega would guess how wide text is.
const { textMetrics, font } = vega as unknown as TextMeasuring;
const ruler = createCanvas(1, 1).getContext("2d");
let rulerFont = "";
textMetrics.width = (item, text) => {
  if (font(item) !== rulerFont) ruler.font = rulerFont = font(item);
  return ruler.measureText(String(text)).width;
};

async function withView<Result>(
  spec: TopLevelSpec,
  draw: (view: vega.View) => Promise<Result>,
): Promise<Result> {
  // Vega-Lite warns of any layered panel that has its own labels, though it lays them out well.
  const compiled = compile(spec, { logger: vega.logger(vega.Error) });
  const view = new vega.View(vega.parse(compiled.spec), { renderer: "none", logLevel: vega.Error });
  try {
    return await draw(await view.runAsync());
  } finally {
    view.finalize();
  }
}

export const renderSvg = (spec: TopLevelSpec): Promise<string> =>
  withView(spec, async (view) => withDescription(await view.toSVG(), spec));

/** The whole picture, with its heading, axes and padding. Vega tells its size only in what it draws. */
function sizeOf(svg: string): [width: number, height: number] {
  const [, width, height] = /viewBox="0 0 (\S+) (\S+)"/.exec(svg) ?? [];
  return [Number(width), Number(height)];
}

const MAX_PIXELS = 60e6;

/** `scale` is pixels for each unit of the spec. A huge figure gets fewer. */
export function renderPng(spec: TopLevelSpec, scale = 2): Promise<Buffer> {
  return withView(spec, async (view) => {
    const [width, height] = sizeOf(await view.toSVG());
    const ratio = Math.min(scale, Math.sqrt(MAX_PIXELS / (width * height)));
    const canvas = createCanvas(Math.ceil(width * ratio), Math.ceil(height * ratio));
    const externalContext = canvas.getContext("2d");
    externalContext.scale(ratio, ratio);
    await view.toCanvas(1, { externalContext });
    return canvas.encode("png");
  });
}

/** The PDF is one page of vectors and text, with a point for each unit of the spec. */
export const renderSvgAndPdf = (spec: TopLevelSpec): Promise<{ svg: string; pdf: Buffer }> =>
  withView(spec, async (view) => {
    const svg = withDescription(await view.toSVG(), spec);
    const document = new PDFDocument({ title: spec.description, creator: "Firstflight" });
    await view.toCanvas(1, { externalContext: document.beginPage(...sizeOf(svg)) });
    document.endPage();
    return { svg, pdf: document.close() };
  });

export const renderPdf = async (spec: TopLevelSpec): Promise<Buffer> => (await renderSvgAndPdf(spec)).pdf;
