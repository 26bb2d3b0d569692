/** Native form controls, each bound to one field of the address. */
import { html } from "lit-html";
import { live } from "lit-html/directives/live.js";
import { choose, param } from "./address.ts";
import { type Options, registerControl } from "./wording.ts";

export type { Options };

const typed = (event: Event) => (event.target as HTMLInputElement).value;

export const radios = (label: string, options: Options, chosen: string, pick: (value: string) => void) =>
  html`<div class="segments" role="radiogroup" aria-label=${label}>
    ${options.map(
      ([value, text]) =>
        html`<label>
          <input type="radio" name=${label} .checked=${live(value === chosen)} @change=${() => pick(value)} />${text}
        </label>`,
    )}
  </div>`;

interface Choice {
  /** What to show as chosen. By default it is the address's value, or else the first option. */
  chosen?: string;
  pick?(value: string): void;
}

/** A few choices, all in view. */
export function segments(label: string, name: string, options: Options, choice: Choice = {}) {
  const first = options[0]?.[0] ?? "";
  const { chosen = param(name) || first, pick = (value) => choose({ [name]: value }) } = choice;
  registerControl(name, label, options);
  return html`<div class="control"><span>${label}</span>${radios(label, options, chosen, pick)}</div>`;
}

export function menu(label: string, name: string, options: Options, choice: Choice = {}) {
  const first = options[0]?.[0] ?? "";
  const { chosen = param(name) || first, pick = (value) => choose({ [name]: value }) } = choice;
  registerControl(name, label, options);
  // A link may name a value that the menu lacks. The menu must not then claim another.
  const all: Options = options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]];
  return html`<label class="control"><span>${label}</span>
    <select aria-label=${label} @change=${(event: Event) => pick(typed(event))}>
      ${all.map(([value, text]) => html`<option value=${value} .selected=${live(value === chosen)}>${text}</option>`)}
    </select>
  </label>`;
}

/** It takes text, which the server reads or refuses. A browser's own number field would turn 0,40 into 40. */
export function numberField(label: string, name: string, placeholder = "") {
  registerControl(name, label);
  return html`<label class="control"><span>${label}</span>
    <input inputmode="decimal" autocomplete="off" placeholder=${placeholder} .value=${param(name)}
      @change=${(event: Event) => choose({ [name]: typed(event).trim() })} />
  </label>`;
}

/** A date field changes at every digit, so a typed date counts only at Enter, or when the focus leaves. */
let dateEdit = { byKeys: false, changed: false };

export function dateField(label: string, name: string) {
  registerControl(name, label);
  const finish = ({ target }: Event) => {
    const { value, validity } = target as HTMLInputElement;
    if (!validity.valid) return;
    if (dateEdit.changed) choose({ [name]: value });
    dateEdit = { byKeys: false, changed: false };
  };
  const change = (event: Event) => {
    dateEdit.changed = true;
    if (!dateEdit.byKeys) finish(event);
  };
  const key = (event: KeyboardEvent) => {
    dateEdit.byKeys = true;
    if (event.key === "Enter" && (event.target as HTMLInputElement).reportValidity()) finish(event);
  };
  return html`<label class="control"><span>${label}</span>
    <input type="date" min="1970-01-01" max="2999-12-31" .value=${param(name)} @change=${change} @keydown=${key}
      @pointerdown=${() => (dateEdit.byKeys = false)} @blur=${finish} />
  </label>`;
}

export const controls = (...each: unknown[]) => html`<div class="controls">${each}</div>`;
