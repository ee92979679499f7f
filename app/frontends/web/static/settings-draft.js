import { Refused } from "./api.js";

/** A form's inputs beside what is stored, which another tab or a terminal may change meanwhile. */
export class Draft {
  #inputs;
  /** By name: the stored value that each input started from. */
  #stored = {};

  constructor(inputs) {
    this.#inputs = inputs;
    this.reset({});
  }

  get typed() {
    return Object.fromEntries(this.#inputs.map(({ name, value }) => [name, value]));
  }

  get edited() {
    return this.#inputs.filter(({ name, value }) => value !== this.#stored[name]).map(({ name }) => name);
  }

  reset(values) {
    for (const input of this.#inputs) this.#take(input, values);
  }

  /** Inputs that are not being edited show `values`. A disabled one always does. */
  follow(values, kept = this.edited) {
    for (const input of this.#inputs) if (input.disabled || !kept.includes(input.name)) this.#take(input, values);
  }

  /** The same, but edits now count from `values`. Returns the inputs in which they would replace a newer value. */
  rebase(values, kept = this.edited) {
    const [typed, before] = [this.typed, { ...this.#stored }];
    this.reset(values);
    const edited = this.#inputs.filter(({ name, disabled }) => kept.includes(name) && !disabled);
    for (const input of edited) input.value = typed[input.name];
    return edited.filter(({ name }) => ![before[name], typed[name]].includes(this.#stored[name]));
  }

  /** Before a save. Refuses once if it would replace a value that the user has not seen. */
  requireSeen(values, kept = this.edited) {
    const news = this.rebase(values, kept).map(({ name, labels }) => {
      return `${labels[0].firstChild.textContent} was changed elsewhere, to “${this.#stored[name]}”.`;
    });
    if (news.length) throw new Refused(`${news.join("\n")}\nNothing was saved. Save again to use yours.`);
  }

  /** The value is read back, since an input drops line breaks and a list drops what it does not offer. */
  #take(input, values) {
    const value = String(values[input.name] ?? "");
    if (input.value !== value) input.value = value;
    this.#stored[input.name] = input.value;
  }
}
