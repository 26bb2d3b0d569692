/** The filter bar. Each chip opens a native popover, which gives it Escape and a place in the tab order. */
import { html, nothing } from "lit-html";
import type { Inclusion, Stratum } from "../analysis/question/question.ts";
import { DAY_MS } from "../common/durations.ts";
import { type Dimension, dimensionNames, dimensions } from "../study/record/dimensions.ts";
import { choose, param, params, queryOf, selection, visit, without } from "./address.ts";
import { checklist, type List, ticked } from "./checklist.ts";
import { askChoices, choices, valuesOf } from "./choices.ts";
import { dateField, menu } from "./controls.ts";
import { registerControl } from "./wording.ts";

const inclusionLabels: Record<Inclusion, string> = {
  bot: "Bots",
  hosting: "Hosting networks",
  repeat_viewer: "Repeat viewers",
  coarse_clock: "Coarse clocks",
  overloaded: "Overloaded endpoints",
  intercepted: "Intercepted handshakes",
  unseen: "Seen by no endpoint",
  hidden: "Hidden tabs",
};

const stratumLabels: Record<Stratum, string> = {
  study: "Studies",
  method: "Probe methods",
  engine: "Server engines",
  definition: "Definitions of an arm",
  site: "Sites",
  link: "Links",
  initcwnd: "Initial windows",
};

const listOf = (name: Dimension): List => ({
  name,
  label: dimensions[name].label,
  items: valuesOf(name),
});

const fixedList = (name: string, label: string, labels: Record<string, string>): List => ({
  name,
  label,
  items: Object.entries(labels).map(([value, label]) => ({ value, label })),
});

const filterNames = () => Object.keys(selection()).filter((name) => name !== "source");

export const hasFilters = (): boolean => filterNames().some(param);
export const clearFilters = (): void => choose(without(filterNames()));

function closeIfLeft({ currentTarget, relatedTarget }: FocusEvent) {
  const chip = currentTarget as HTMLElement;
  if (relatedTarget && !chip.contains(relatedTarget as Node))
    chip.querySelector<HTMLElement>(":popover-open")?.hidePopover();
}

/** A chip that grew with each tick could wrap, and take its open list from under the pointer. */
function holdWidth({ target, newState }: ToggleEvent) {
  const button = (target as HTMLElement).previousElementSibling as HTMLElement;
  button.style.width = newState === "open" ? `${button.getBoundingClientRect().width}px` : "";
}

function chip(label: string, names: string[], chosen: string[], body: unknown) {
  const id = `filter-${names[0]}`;
  const summary = chosen.length > 2 ? `${chosen[0]} +${chosen.length - 1}` : chosen.join(", ");
  return html`<div class="chip ${summary ? "set" : ""}" @focusout=${closeIfLeft}>
    <button popovertarget=${id}>${label}${summary ? html`<b>: ${summary}</b>` : nothing}</button>
    <div id=${id} popover @beforetoggle=${holdWidth} role="group" aria-label="${label} filter">
      ${body}<button @click=${() => choose(without(names))}>Clear</button>
    </div>
  </div>`;
}

function listChip(label: string, ...lists: List[]) {
  for (const list of lists)
    registerControl(
      list.name,
      list.label,
      list.items.map((item) => [item.value, item.label]),
    );
  return chip(
    label,
    lists.map(({ name }) => name),
    lists.flatMap(ticked).map((item) => item.label),
    lists.map((list) => checklist(list)),
  );
}

/** A dimension has a chip when there is something to choose, or to clear. */
function dimensionChip(name: Dimension) {
  if (name === "day") return dateChip();
  const list = listOf(name);
  if (list.items.length < 2 && !param(name)) return nothing;
  const resets = name === "study" ? without(["a", "b", "suite", "revision", "between"]) : undefined;
  return listChip(list.label, { ...list, resets });
}

function dateChip() {
  const days = choices()?.values.day.map(({ value }) => value) ?? [];
  const [from, to] = [param("from"), param("to")];
  const span = from && to ? `${from} to ${to}` : from ? `from ${from}` : to && `up to ${to}`;
  const lastDays = (n: number) => () => {
    const first = new Date(Date.parse(days.at(-1) ?? "") - (n - 1) * DAY_MS);
    choose({ from: first.toJSON()?.slice(0, 10), to: "", day: "" });
  };
  return chip(
    "Dates",
    ["from", "to", "day"],
    [span, param("day")].filter(Boolean),
    html`<p class="muted">Data: ${[...new Set([days[0], days.at(-1)])].join(" to ")} (UTC)</p>
      <div class="controls">${dateField("First day", "from")} ${dateField("Last day", "to")}</div>
      <div class="presets">
        <button @click=${lastDays(1)}>Latest day</button><button @click=${lastDays(7)}>Latest 7 days</button>
      </div>`,
  );
}

export function filterBar() {
  const { sources = [], arms = [] } = choices() ?? {};
  // Another source or study has other arms and other viewers, so what was chosen for this one goes.
  const toSource = (source: string) => visit(queryOf({ ...params("page", "metric", "by"), source }));
  return html`<section class="filters" aria-label="Filters" aria-busy=${!askChoices().data}>
    ${menu(
      "Source",
      "source",
      sources.map((source) => [source, source]),
      { pick: toSource },
    )}
    ${dimensionNames.map(dimensionChip)}
    ${listChip("Arms", { name: "suite", label: "Arms", items: arms.map(({ id, label }) => ({ value: id, label })) })}
    ${listChip(
      "More",
      fixedList("include", "Also count", inclusionLabels),
      fixedList("pool", "Pool across", stratumLabels),
    )}
    ${hasFilters() ? html`<button class="quiet" @click=${clearFilters}>Clear filters</button>` : nothing}
  </section>`;
}
