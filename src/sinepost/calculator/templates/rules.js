// Whether a patient gets a score, and what qualifies it. Nothing here touches the page.
"use strict";

const MOST_CONTRIBUTORS = 3;

const given = (answer) => answer.state === "given";

/** Return a verdict: its `kind`, the `answers` that led to it, and any that is `awaited`. */
function judge(asked, model) {
  const answers = asked.flatMap(spread);
  const wrong = asked.filter(problemWith);
  const open = asked.filter(({ state }) => state === "open");

  // A red flag stands whatever else is wrong or unanswered.
  const flagged = answers.filter((answer) => answer.question.red_flags.some(metBy(answer)));
  if (flagged.length) return { kind: "flagged", answers: flagged };
  if (wrong.length) return { kind: "mistaken", answers: wrong, awaited: wrong[0] };
  const outside = answers.filter((answer) => answer.question.exclusions.some(metBy(answer)));
  if (outside.length) return { kind: "outside", answers: outside };
  if (open.length) return { kind: "unfinished", answers: open, awaited: open[0], of: asked.length };

  const patient = new Map(answers.map(({ question, value }) => [question.name, value ?? null]));
  const missing = missingInputs(model, patient);
  const isLacking = (answer) => !given(answer) || missing.includes(answer.question.name);
  const needed = answers.filter(
    (answer) =>
      (answer.question.required && isLacking(answer)) ||
      (answer.question.exclusions.length && !given(answer)),
  );
  if (needed.length) return { kind: "needed", answers: needed };
  const inputs = answers.filter(({ question }) => question.modelled);
  if (missing.length > (model.max_missing ?? Infinity) || inputs.every(isLacking)) {
    return { kind: "sparse", answers: inputs.filter(isLacking) };
  }

  const result = score(model, patient);
  return {
    kind: "scored",
    ...result,
    contributors: mainContributors(result.contributions, answers),
    cautions: cautionsFor(answers, model, patient, result.risk),
  };
}

/** One list of ticks may stand for many yes-or-no inputs. */
function spread(answer) {
  if (!answer.question.members.length) return [answer];
  return answer.question.members.map((question) => {
    if (!given(answer)) return { question, state: answer.state };
    const yes = answer.value?.includes(question.name);
    return { question, state: "given", value: yes ? 1 : 0, words: yes ? "Yes" : "No" };
  });
}

function metBy({ state, value }) {
  const values = [value].flat();
  return ({ test, limit, levels }) =>
    state === "given" &&
    {
      below: () => values.some((x) => asNumber(x) < limit),
      at_most: () => values.some((x) => asNumber(x) <= limit),
      at_least: () => values.some((x) => asNumber(x) >= limit),
      above: () => values.some((x) => asNumber(x) > limit),
      among: () => values.some((x) => levels.includes(x)),
      not_among: () => !values.some((x) => levels.includes(x)),
    }[test]();
}

/** A limit may be set on a category whose levels are numbers, such as a triage category. */
function asNumber(value) {
  return typeof value === "string" ? parseNumber(value) : (value ?? NaN);
}

function problemWith({ question, state, value }) {
  if (state === "unreadable") {
    return question.kind === "time"
      ? "Type a time on the 24-hour clock, such as 09:30."
      : "Type one number, such as 120 or 37.2.";
  }
  if (state !== "given" || !isOutside(value, question.possible)) return "";
  return `This is not possible. It should be from ${question.possible.join(" to ")}.`;
}

function isOutside(value, range) {
  return Boolean(range) && (value < range[0] || value > range[1]);
}

function mainContributors(contributions, answers) {
  const size = ([, share]) => Number(Math.abs(share).toFixed(9)); // so that near ties are ties
  return [...contributions]
    .filter(size)
    .sort((a, b) => size(b) - size(a))
    .slice(0, MOST_CONTRIBUTORS)
    .map(([name, share]) => ({ ...answers.find(({ question }) => question.name === name), share }));
}

/** Return the answers that a reader of the score should know of, by the reason. */
function cautionsFor(answers, model, patient, risk) {
  const unknown = answers.filter((answer) => !given(answer));
  const readAsNo = ({ question: { name, no } }) =>
    no !== null && score(model, new Map(patient).set(name, no)).risk === risk;
  const [asNo, asUnknown] = [[], []];
  for (const answer of unknown.filter(({ question }) => question.modelled)) {
    (readAsNo(answer) ? asNo : asUnknown).push(answer);
  }
  const inputs = answers.filter((answer) => given(answer) && answer.question.modelled);
  const unlisted = new Set(
    model.inputs.filter((input) => valueOf(input, patient).unlisted).map(({ name }) => name),
  );
  return {
    unchecked: unknown.filter(({ question }) => question.red_flags.length),
    otherUnit: inputs.filter(({ question, value }) => value < (question.usually_over ?? -Infinity)),
    unusual: inputs.filter(({ question, value }) => isOutside(value, question.seen)),
    unlisted: inputs.filter(({ question, value }) => value !== null && unlisted.has(question.name)),
    asNo,
    asUnknown,
  };
}
