// The controls of one question. A field keeps no copy of its answer: it reads the controls.
//
// An answer's `state` is "open" (untouched), "unmeasured", "unreadable" or "given". One that is
// given has the `value` that the model takes, and the `words` that the crew chose.
"use strict";

const MOST_MATCHES = 6;
const MOST_BROWSED = 250;
const UNLISTED = ""; // No level is empty, so the model takes this as one that it has not seen.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

class Field {
  constructor(question, box) {
    this.question = question;
    this.box = box;
    this.unmeasured = box.querySelector(".unmeasured");
    this.text = box.querySelector("[type=text]");
  }

  ticked() {
    return [...this.box.querySelectorAll(":checked")];
  }

  clear() {
    for (const input of this.ticked()) input.checked = false;
    if (this.text) this.text.value = "";
  }

  skip() {
    if (!this.unmeasured) return;
    this.clear();
    this.unmeasured.checked = true;
  }

  focus() {
    (this.text ?? this.ticked()[0] ?? this.box.querySelector("input")).focus();
    this.box.scrollIntoView({ block: "nearest" });
  }

  /** Act on Enter, and say whether to move on to the next question. */
  enter() {
    return true;
  }

  showProblem(problem = "") {
    this.box.querySelector(".problem").textContent = problem;
    this.text?.setAttribute("aria-invalid", Boolean(problem));
  }
}

class NumberField extends Field {
  edited(input) {
    if (input === this.text) this.unmeasured.checked = false;
    else this.text.value = "";
  }

  answer() {
    if (this.unmeasured.checked) return { state: "unmeasured" };
    if (!this.text.value.trim()) return { state: "open" };
    const parse = this.question.kind === "time" ? parseTime : parseMeasurement;
    const { value, words } = parse(this.text.value, this.question);
    if (Number.isNaN(value)) return { state: "unreadable" };
    if (this.question.missing_codes.includes(value)) return { state: "unmeasured" };
    return { state: "given", value, words };
  }
}

class ChoiceField extends Field {
  /** Among tick boxes, "None of these" and "Not known" each stand alone. */
  edited(input) {
    const alone = (box) => box.matches(".none, .unmeasured");
    for (const other of input.checked ? this.ticked() : []) {
      if (other !== input && (alone(input) || alone(other))) other.checked = false;
    }
  }

  answer() {
    const ticked = this.ticked();
    if (!ticked.length) return { state: "open" };
    if (this.unmeasured?.checked) return { state: "unmeasured" };
    if (ticked[0].matches(".none")) return { state: "given", value: null, words: "None" };
    const unlisted = { value: UNLISTED, label: "Something else" };
    const levels = ticked.map((input) =>
      input.matches(".other") ? unlisted : this.question.levels[input.value],
    );
    const values = levels.map((level) => level.value);
    const words = levels.map((level) => level.label).join(", ");
    return { state: "given", value: this.question.kind === "several" ? values : values[0], words };
  }
}

/** A long list shows what is chosen, and the few levels that best match what is typed. */
class SearchField extends ChoiceField {
  constructor(question, box) {
    super(question, box);
    this.list = box.querySelector(".matches");
    this.browse = box.querySelector(".browse");
    this.browse.addEventListener("click", () => {
      this.showMatches(MOST_BROWSED);
      this.list.querySelector("input").focus();
    });
    // Arrow keys choose each match on the way to the one that is wanted, so only a tap closes them.
    box.addEventListener("pointerdown", () => (this.pointed = true));
    box.addEventListener("keydown", () => (this.pointed = false));
    this.spellings = question.levels.map((level) => [level.label, ...level.spellings].map(searchable));
    this.showMatches();
  }

  clear() {
    super.clear();
    this.showMatches();
  }

  edited(input) {
    // A new search withdraws the old choice, so that it is not scored in place of the new one.
    const several = this.question.kind === "several";
    for (const old of input === this.text ? this.ticked() : []) {
      if (!several || old.matches(".none, .unmeasured")) old.checked = false;
    }
    super.edited(input);
    if (input === this.text) this.showMatches();
    else if (input.checked && this.pointed) this.closeMatches();
  }

  closeMatches() {
    this.text.value = "";
    for (const input of this.list.querySelectorAll("input:not(:checked)")) input.parentNode.remove();
    this.count(this.spellings.length, 0);
  }

  /** Choose the match if there can be no doubt about it, or else go to the matches. */
  enter(input) {
    if (input !== this.text || !this.text.value.trim()) {
      // On a match that is not yet chosen, Enter is taken to mean "this one".
      if (input.matches(".level:not(:checked)")) input.click();
      this.closeMatches();
      return true;
    }
    const matches = this.matches();
    const exact = matches.filter((at) => this.spellings[at].includes(this.wanted()));
    const [only, rival] = exact.length ? exact : matches;
    if (only === undefined || rival !== undefined) {
      this.box.querySelector(".option input:not(:checked)").focus();
      return false;
    }
    this.list.querySelector(`[value="${only}"]`).checked = true;
    this.closeMatches();
    return this.question.kind !== "several";
  }

  wanted() {
    const typed = searchable(this.text.value);
    return this.question.icd10 ? typed.replace(/^([a-z]\d\d)[.\d]\w*$/, "$1") : typed;
  }

  /** Return the positions of the levels that hold every word typed: whole names, then starts. */
  matches() {
    const wanted = this.wanted();
    const words = wanted.split(" ");
    const ranks = [[], [], []];
    this.spellings.forEach((names, at) => {
      if (!words.every((word) => names.some((name) => name.includes(word)))) return;
      const starts = names.some((name) => name.startsWith(wanted));
      ranks[names.includes(wanted) ? 0 : starts ? 1 : 2].push(at);
    });
    return ranks.flat();
  }

  showMatches(most = this.text.value.trim() ? MOST_MATCHES : 0) {
    const chosen = [...this.list.querySelectorAll(":checked")].map((input) => Number(input.value));
    const matches = this.matches();
    const shown = new Set([...chosen, ...matches.slice(0, most)]);
    this.list.replaceChildren(...[...shown].map((at) => this.option(at, chosen.includes(at))));
    this.count(matches.length, most);
  }

  count(matches, most) {
    let found = `${matches.toLocaleString("en-GB")} match${matches === 1 ? "" : "es"}`;
    if (matches > most) found += ". Type more to narrow them.";
    this.box.querySelector(".found").textContent = this.text.value.trim() ? found : "";
    this.browse.textContent = `Show all ${matches}`;
    this.browse.hidden = matches <= most || matches > MOST_BROWSED;
  }

  option(at, checked) {
    const type = this.question.kind === "several" ? "checkbox" : "radio";
    const properties = { type, name: this.box.id, className: "level", autocomplete: "off" };
    const input = element("input", { ...properties, value: at, checked });
    const label = element("span", {}, this.question.levels[at].label);
    return element("label", { className: "option" }, input, label);
  }
}

function searchable(text) {
  return squeezed(text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[‘’]/g, "'"));
}

function fieldFor(question, box) {
  if (!question.levels.length) return new NumberField(question, box);
  return question.searched ? new SearchField(question, box) : new ChoiceField(question, box);
}
