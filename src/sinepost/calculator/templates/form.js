// Joins the fields to the result. Every edit withdraws the result, so none is ever stale.
"use strict";

// Long enough that 9, on the way to 98, raises no red flag.
const TYPING_PAUSE_MS = 700;

const byId = (id) => document.getElementById(id);
const model = JSON.parse(byId("model").textContent);
const study = JSON.parse(byId("study").textContent);
const fields = study.questions.map((question, at) => fieldFor(question, byId(`q${at}`)));
const fieldOf = (input) => fields.find((field) => field.box.contains(input));
const answerIn = (field) => ({ ...field.answer(), question: field.question });
const openFields = () => fields.filter((field) => field.answer().state === "open");
let pause;
let awaited; // The field that stands between the crew and a result.

function withdraw() {
  clearTimeout(pause);
  byId("verdict").querySelector(".scored")?.replaceWith(verdictLine("Updating…"));
  if (byId("bar").className === "scored") byId("status").textContent = "";
}

function update() {
  withdraw();
  const answers = fields.map(answerIn);
  const verdict = judge(answers, model);
  const { status, spoken = "", content } = describe(verdict, model, study);
  fields.forEach((field, at) => field.showProblem(problemWith(answers[at])));
  awaited = fields[answers.indexOf(verdict.awaited)];
  byId("verdict").replaceChildren(content);
  // A screen reader repeats whatever is rewritten.
  if (byId("status").textContent !== status + spoken) {
    byId("status").replaceChildren(status, element("span", { className: "unseen" }, spoken));
  }
  byId("bar").className = verdict.kind;
  byId("onward").textContent = awaited ? "Next" : "Show";
  byId("skip-rest").hidden = !openFields().some((field) => field.unmeasured);
}

function clearAll() {
  for (const field of fields) field.clear();
  update();
}

function goTo(field) {
  if (field) return field.focus();
  byId("result").focus({ preventScroll: true });
  byId("result").scrollIntoView({ block: "nearest" });
}

byId("patient").addEventListener("input", ({ target }) => {
  withdraw();
  fieldOf(target).edited(target);
  if (target.matches(".number")) pause = setTimeout(update, TYPING_PAUSE_MS);
  else update();
  // A phone's keyboard would cover the matches.
  if (target.matches(".search") && byId("onward").offsetParent) fieldOf(target).box.scrollIntoView();
});

byId("patient").addEventListener("change", update);

byId("patient").addEventListener("keydown", ({ key, target, isComposing }) => {
  if (key !== "Enter" || isComposing || !target.matches("input")) return;
  const field = fieldOf(target);
  const finished = field.enter(target);
  update();
  if (finished && !problemWith(answerIn(field))) {
    goTo(fields[fields.indexOf(field) + 1] ?? awaited);
  }
});

byId("skip-rest").addEventListener("click", () => {
  for (const field of openFields()) field.skip();
  update();
  goTo(awaited);
});

byId("onward").addEventListener("click", () => goTo(awaited));

for (const button of document.querySelectorAll(".clear")) {
  button.addEventListener("click", () => {
    clearAll();
    fields[0].focus();
  });
}

// Back and Forward can bring a page back as it was left, with the last patient in it.
addEventListener("pagehide", clearAll);
addEventListener("pageshow", () => {
  clearAll();
  byId("overdue").hidden = !(new Date() > new Date(`${study.review_date}T23:59:59`));
});

byId("not-running").hidden = true;
byId("bar").hidden = document.querySelector("main").hidden = false;
