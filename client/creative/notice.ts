/** The page that the banner links to. Each statement comes from the study, so it says what the collector does. */
import type { Viewer } from "../../study/record/fields.ts";
import type { Study } from "../../study/study.ts";
import { MARK_LIFE_DAYS } from "../seen-mark.ts";
import { html, Markup } from "./html.ts";
import { impressionCost } from "./traffic.ts";

const style = new Markup(
  "body{font:17px/1.55 system-ui,sans-serif;max-width:42rem;margin:3rem auto;padding:0 1.2rem;overflow-wrap:anywhere}" +
    "h1{line-height:1.15}h2{margin:1.8em 0 .3em;font-size:1.2rem}li{margin:.3em 0}" +
    "aside{margin:1em 0;padding:.7em 1em;border-left:4px solid #4f93c9;background:#4f93c922}",
);

// The TCF purposes that a measurement study could ask for.
const purposeMeanings: Record<number, string> = {
  1: "using storage on your device",
  7: "measuring how ads perform",
  8: "measuring how content performs",
  9: "statistics about audiences",
  10: "developing and improving services",
};

function contactLink(contact: string): Markup | string {
  if (/^https?:\/\/\S+$/i.test(contact)) return html`<a href="${contact}">${contact}</a>`;
  return /^[^\s@:]+@[^\s@]+$/.test(contact) ? html`<a href="mailto:${contact}">${contact}</a>` : contact;
}

function who({ operator }: Study): Markup {
  if (!operator)
    return html`<p>This study does not name its operator, so it is not meant for the public.</p>`;
  const { name, contact, about, url, ethics_approval } = operator;
  return html`<p>${url ? html`<a href="${url}">${name}</a>` : name}. Questions and objections: ${contactLink(contact)}</p>
    ${about?.split(/\n\s*\n/).map((paragraph) => html`<p>${paragraph}</p>`)}
    ${ethics_approval && html`<p>Ethics approval: ${ethics_approval}</p>`}`;
}

function when({ consent: { purposes, vendor, no_signal_basis } }: Study): Markup {
  const named = purposes.map(
    (id) => `purpose ${id}${purposeMeanings[id] ? ` (${purposeMeanings[id]})` : ""}`,
  );
  const asked = new Intl.ListFormat("en").format(named);
  return html`<p>Only if your browser does not send Global Privacy Control, and one of these holds:</p>
    <ul>
    <li>You agreed, in the consent tool of the site that you were visiting, to ${asked} of the IAB's
    Transparency and Consent Framework${vendor !== undefined && ` and to vendor ${vendor}`}.</li>
    <li>That site, or its ad server, said that the GDPR does not apply to your visit.</li>
    ${no_signal_basis && html`<li>That site has no consent tool and said neither. The study then relies on this basis: ${no_signal_basis}</li>`}
    </ul>`;
}

function tests(study: Study): Markup {
  const { probes, mostKb } = impressionCost(study);
  const largestKb = Math.ceil(Math.max(...study.arms.map(({ payloadBytes }) => payloadBytes)) / 1000);
  const kinds = [
    study.arms.some(({ transport }) => transport === "quic") &&
      "Some use QUIC (HTTP/3), which travels over UDP.",
    study.arms.some(({ session }) => session === "resumed") &&
      "Some connect twice, to time a resumed connection. The ticket that your browser holds for that fits only that one test's address.",
    largestKb > 0 && `Some download up to ${largestKb} kB of filler.`,
  ].filter(Boolean);
  return html`<p>The ad tries up to ${probes} short tests against the study's own servers, and reports their timings.
    ${kinds.join(" ")} In all they use up to about ${mostKb} kB of data. This page measures nothing.</p>`;
}

/** Every field about a viewer, in a viewer's words, if the study fills it. A new field needs an entry here. */
const viewerWords = ({ collector }: Study): Record<keyof Viewer, string | false> => ({
  browser: "your browser's family",
  browser_version: "its major version",
  browser_engine: "its engine",
  os: "your operating system's family",
  device: "the class of your device",
  bot: "whether your browser says that it is a robot",
  seen: "whether it was measured before",
  ip_version: "whether you connect by IPv4 or IPv6",
  country: !!collector.country_database && "your country, found from your IP address",
  asn:
    !!collector.asn_database && "your network's number (ASN), only if it is on the study's list of networks",
  hosting: !!collector.hosting_database && "whether your IP address is a data centre's",
});

function kept(study: Study): Markup {
  const days = study.retention_days;
  const aboutViewer = Object.values(viewerWords(study)).filter(Boolean);
  return html`<ul>
    <li>How long each test connection took, what it negotiated, and whether it failed.</li>
    <li>About you: ${aboutViewer.join("; ")}.</li>
    <li>The hour, the ad campaign, the server that was tested, why you could be measured, and marks of quality.</li>
    </ul>
    <p>${days ? `These records are deleted after ${days} day${days > 1 ? "s" : ""}.` : "The study has set no date for deleting these records."}
    Results may be published, as statistics or as a data set that has had a privacy review.</p>`;
}

/** `sendsGpc` is what the reader's own request said, where there is one. */
export function noticePage(study: Study, sendsGpc?: boolean): Markup {
  const yours = sendsGpc
    ? "This browser sends Global Privacy Control, so it is not measured."
    : "This browser does not send Global Privacy Control at present.";
  return html`<!doctype html>
    <html lang="en">
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width">
    <meta name="color-scheme" content="light dark">
    <link rel="icon" href="data:,">
    <title>About this study of secure connections</title>
    <style>${style}</style>
    <main>
    <h1>About this study of secure connections</h1>
    <p>Websites can set up an encrypted (TLS) connection in several ways. This study measures how long each
    takes for real browsers on real networks.</p>
    ${tests(study)}
    <h2>Who runs it</h2>
    ${who(study)}
    <h2>How to opt out</h2>
    <ul>
    <li><b>Turn on <a href="https://globalprivacycontrol.org/">Global Privacy Control</a></b>, in your browser's
    privacy settings or with an extension. It works on every site.</li>
    <li><b>Refuse or withdraw consent</b> in the consent tool of the site that showed the ad, where it asks you.
    It works on that site, and stops a measurement that is under way.</li>
    </ul>
    ${sendsGpc !== undefined && html`<aside>${yours}</aside>`}
    <p>There is no opt-out cookie or list, because the study cannot recognise you. For the same reason it cannot
    find or delete one person's records.</p>
    <h2>When you are measured</h2>
    ${when(study)}
    <h2>What is kept</h2>
    ${kept(study)}
    <h2>What is not kept</h2>
    <p>Your IP address, your browser's full user agent, and the page that you were reading. Like any server, the
    study's sees your address while you are connected; it holds it briefly in memory to limit abuse, and writes it nowhere.</p>
    <p>The ad sets no cookie and no identifier. It leaves one mark in your browser's local storage, which holds only
    the day on which this study measured you there. The mark is never sent. It counts for ${MARK_LIFE_DAYS} days, and the next
    ad of this kind removes it after that. The site that you visited and its ad companies have policies of their own.</p>
    </main>
    </html>\n`;
}
