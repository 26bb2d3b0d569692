import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram, type Recipe, trustInNss } from "./recipe.ts";

export const findChromium = () => findProgram(["chromium", "chromium-browser", "google-chrome"], "chromium");

/** Pages of the address bar, which even a headless window loads. They take over half of a start's processor time. */
export const unusedFeatures = ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup"];

export const chromium: Recipe = ({ home, roots, url, dnsDomain, preferences, args = [] }) => {
  trustInNss(join(home, ".pki/nssdb"), roots);
  // Chromium preconnects as a frame starts to load, and a probe that takes over that connection is timed only
  // from then on. Where no DNS lookup hides the head start, blocking third-party cookies keeps the two apart.
  const profile = { ...(!dnsDomain && { cookie_controls_mode: 1 }), ...preferences };
  const lookedUp = ["localhost", "127.0.0.1", ...(dnsDomain ? [`*.${dnsDomain}`] : [])];
  mkdirSync(join(home, "profile/Default"), { recursive: true });
  writeFileSync(join(home, "profile/Default/Preferences"), JSON.stringify({ profile }));
  return [
    findChromium(),
    "--headless",
    `--user-data-dir=${join(home, "profile")}`,
    "--window-size=1280,800",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-gpu",
    `--disable-features=${unusedFeatures}`,
    "--disable-sync",
    "--disable-popup-blocking",
    "--disable-component-update",
    "--disable-background-networking",
    "--disable-crash-reporter",
    "--password-store=basic",
    // The browser calls no outside host.
    `--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE ${lookedUp.join(", EXCLUDE ")}`,
    // Chromium takes a private root over QUIC only for the hosts named here, and probes' names are not known yet.
    // An origin that is not valid, as none in capitals is, stands for every host and forces QUIC on none.
    "--origin-to-force-quic-on=ANY:1",
    // Chromium will not start as root with its sandbox.
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ...args,
    url,
  ];
};
