/** All that `creative` writes, by path. */
import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import type { Study } from "../../study/study.ts";
import { bannerScript } from "../scripts.ts";
import {
  type Ad,
  hostedPage,
  iframeTag,
  mraidTag,
  previewPage,
  scriptTag,
  siteSnippet,
  zipPage,
} from "./formats.ts";
import type { Image } from "./image.ts";
import { noticePage } from "./notice.ts";
import { platforms } from "./platforms.ts";
import type { Creative } from "./rules.ts";
import { type Size, sizeNames } from "./sizes.ts";

export interface Order {
  study: Study;
  sizes: Size[];
  images: Image[];
  campaign?: string;
}

const tags = { javascript: scriptTag, iframe: iframeTag, mraid: mraidTag };
const zipPath = (size: string) => `html5/${size}.zip`;
const tagPath = (platform: string, size: string, kind: string) => `${platform}/${size}-${kind}.html`;

/** The paths of the zips and tags in every size. */
export const creativePaths = sizeNames.flatMap((size) => [
  zipPath(size),
  ...platforms.flatMap(({ id }) => Object.keys(tags).map((kind) => tagPath(id, size, kind))),
]);

async function zipOf(files: Record<string, Uint8Array>): Promise<Uint8Array> {
  // Some readers of uploads need the sizes in front of each file.
  const zip = new ZipWriter(new Uint8ArrayWriter(), { dataDescriptor: false });
  for (const [name, bytes] of Object.entries(files)) await zip.add(name, new Uint8ArrayReader(bytes));
  return zip.close();
}

export async function bundleCreative({ study, sizes, images, campaign }: Order) {
  const script = Buffer.from(bannerScript(study));
  const files = new Map<string, string | Uint8Array>([
    ["probe.js", script],
    ["site.html", String(siteSnippet(study, campaign))],
    ["notice.html", String(noticePage(study))],
    ...images.map(({ name, bytes }) => [name, bytes] as const),
  ]);
  const creatives: Creative[] = [];
  const ads: Ad[] = [];

  for (const size of sizes) {
    const image = images.find((each) => each.size === size);
    const ad = { study, size, image: image?.name, campaign };
    const imageBytes = image ? [image.bytes.length] : [];
    ads.push(ad);

    const index = String(zipPage(ad));
    const zipped = {
      "index.html": Buffer.from(index),
      "probe.js": script,
      ...(image && { [image.name]: image.bytes }),
    };
    files.set(zipPath(size.name), await zipOf(zipped));
    creatives.push({ size, markup: index, fileBytes: [script.length, ...imageBytes] });

    for (const platform of platforms) {
      for (const [kind, tag] of Object.entries(tags)) {
        const markup = String(tag(ad, platform));
        const hostedBytes = tag === iframeTag ? [String(hostedPage(ad)).length] : [];
        files.set(tagPath(platform.id, size.name, kind), markup);
        creatives.push({ size, markup, fileBytes: [...hostedBytes, ...imageBytes], platform });
      }
    }
  }
  files.set("preview.html", String(previewPage(ads)));
  return { files, creatives };
}
