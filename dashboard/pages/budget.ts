import { html, nothing } from "lit-html";
import type { BudgetRow } from "../../analysis/views/budget.ts";
import type { View } from "../../analysis/views/view.ts";
import { count, percent, range } from "../../common/text/wording.ts";
import { param, params } from "../address.ts";
import { controls, menu, numberField } from "../controls.ts";
import type { Page } from "../page.ts";
import {
  groupControl,
  intervalsControl,
  metricControl,
  pairControls,
  resolvedBy,
  weightsControl,
} from "../question-controls.ts";
import { ask } from "../requests.ts";
import { emptyState, loaded } from "../states.ts";
import { tile, tiles } from "../tiles.ts";
import { sentencesIn, viewCard, viewUrl } from "../view-card.ts";

const money = (cost: number) => cost.toFixed(2);

function needs(row: BudgetRow) {
  const span = (low: number | null, high: number | null, format = count) => range(low, high, format) ?? "–";
  const about = (value: number | null, format = count) => (value === null ? "" : `About ${format(value)}`);
  const soFar = (value: number) => (row.assumed ? "" : `; ${count(value)} so far`);
  return tiles(
    tile("Pairs needed", span(row.pairs_low, row.pairs_high), about(row.pairs_needed) + soFar(row.n)),
    tile(
      "Impressions needed",
      span(row.impressions_low, row.impressions_high),
      about(row.impressions_needed) + soFar(row.billed),
    ),
    tile(
      "Cost",
      span(row.cost_low, row.cost_high, money),
      about(row.cost, money) || `Needs a price${row.assumed ? "" : ", and the billed count"}`,
    ),
    tile(
      `Impressions to find ${percent(row.breakage)} more failures`,
      row.breakage_impressions === null ? "–" : count(row.breakage_impressions),
      about(row.breakage_cost, money),
    ),
  );
}

const budgetCard = (view: View<BudgetRow>) =>
  viewCard(view, {
    below: html`${view.rows.length === 1 ? view.rows.map(needs) : nothing}
      ${sentencesIn(view)}`,
  });

const PLAN = ["spread", "yield", "difference", "power", "cpm"];

function planControls(row?: BudgetRow) {
  const powers = [0.8, 0.9, 0.95].map((power) => [String(power), `${power * 100}%`] as const);
  return [
    numberField("Difference to detect (ms)", "difference", String(row?.difference ?? "")),
    menu("Power", "power", powers, { chosen: row && String(row.power) }),
    numberField("Price for 1,000", "cpm"),
    numberField("Assumed spread (ms)", "spread"),
    param("spread") && numberField("Pairs from one impression", "yield", String(row?.pairs_per_billed ?? "")),
  ];
}

const noSpread = emptyState(
  "With no measurements yet, price a pilot",
  "Give the spread that you expect: the standard deviation of B minus A from one viewer to the next.",
);

const firstRow = (url: string) => ask<View<BudgetRow>>(url).data?.rows[0];

export const budgetPage: Page = {
  name: "budget",
  title: "Budget",
  lead: "The impressions and money needed to detect a difference, from the noise so far or from a spread that you assume.",
  filtered: true,
  draw() {
    const by = param("by") || "none";
    const url = viewUrl("budget", { ...params("a", "b", "billed", ...PLAN), by });
    const now = resolvedBy(url);
    return html`${controls(pairControls(now), metricControl(now), groupControl(by))}
      ${controls(planControls(firstRow(url)), numberField("Impressions billed so far", "billed"), intervalsControl(now), weightsControl(now))}
      ${loaded(url, budgetCard)}`;
  },
  withoutData() {
    const url = viewUrl("budget", params(...PLAN));
    const show = (view: View<BudgetRow>) => (view.rows.length > 0 ? budgetCard(view) : noSpread);
    return html`${controls(planControls(firstRow(url)))} ${loaded(url, show)}`;
  },
};
