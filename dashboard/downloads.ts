import type { TopLevelSpec } from "vega-lite";
import { withDescription } from "../analysis/figures/layout.ts";
import { csvOf, type Saved } from "../analysis/output/saved-rows.ts";
import { viewOf } from "./chart.ts";

/** Browsers refuse a canvas with a longer side. */
const CANVAS_SIDE = 16_384;

export const csvFile = (saved: Saved) => new Blob([csvOf(saved)], { type: "text/csv" });

export const svgFile = async (spec: TopLevelSpec) =>
  new Blob([withDescription(await viewOf(spec).toSVG(), spec)], { type: "image/svg+xml" });

export async function pngFile(spec: TopLevelSpec): Promise<Blob> {
  const view = viewOf(spec);
  const { width, height } = await view.toCanvas(0.1);
  const canvas = await view.toCanvas(Math.min(2, CANVAS_SIDE / 10 / (Math.max(width, height) + 1)));
  return new Promise((resolve, reject) =>
    canvas.toBlob((blob) => (blob ? resolve(blob) : reject(new Error("The figure is too large for PNG.")))),
  );
}

export function save(title: string, extension: string, file: Blob): void {
  const name = title
    .toLowerCase()
    .match(/[a-z\d]+/g)
    ?.join("-");
  const link = document.createElement("a");
  link.download = `${name}.${extension}`;
  link.href = URL.createObjectURL(file);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
