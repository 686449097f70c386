// A verdict in words and a picture. The study's text only ever becomes text nodes.
"use strict";

const MOST_NAMED = 5;
const CAUTIONS = {
  unchecked: "Red flags not checked",
  otherUnit: "Check the unit of",
  unusual: "Less reliable, as few patients had values like this",
  unlisted: "Less reliable, as the model does not know the answer to",
  asNo: "Not known, and scored as “no” or “none”",
  asUnknown: "Scored without",
};

const paragraph = (className, ...content) => element("p", { className }, ...content);
const verdictLine = (words) => paragraph("verdict", words);
const list = (items) => element("ul", {}, ...items.map((item) => element("li", {}, item)));
const finding = ({ question, words }) =>
  question.name ? `${question.label}: ${words ?? question.unmeasured}` : words;

/** Return the result's `content`, a short `status` for the bar, and any more that is `spoken`. */
function describe(verdict, model, study) {
  if (verdict.kind === "scored") return describeScore(verdict, model, study);
  const { kind, answers } = verdict;
  if (kind === "flagged") {
    const content = [verdictLine("Red flag"), list(answers.map(finding))];
    content.push(paragraph("", study.red_flag_advice), paragraph("", "No score is given."));
    return {
      status: `Red flag: ${answers.length > 1 ? names(answers) : finding(answers[0])}`,
      content: element("div", { className: "red-flag" }, ...content),
    };
  }
  const [status, explanation] = {
    unfinished: () => [
      `${verdict.of - answers.length} of ${verdict.of} answered`,
      `The result appears when every question is answered. Still to do: ${names(answers)}.`,
    ],
    mistaken: () => ["No score: check a value", `Correct ${names(answers)}.`],
    outside: () => [
      "No score: the model is not for this patient",
      `${answers.map(finding).join(". ")}. The model is only for: ${study.population}.`,
    ],
    needed: () => ["No score: an answer is needed", `The model needs ${names(answers)}.`],
    sparse: () => ["No score: too much is missing", `The model lacks ${names(answers)}.`],
  }[kind]();
  return { status, content: element("div", {}, verdictLine(status), paragraph("", explanation)) };
}

function describeScore({ risk, points, contributors, cautions }, model, study) {
  const limits = [model.threshold, ...model.bands.map((band) => band.lower)].filter(Boolean);
  const shown = percent(risk, limits);
  const [before, after] = study.sentence.split("{risk}");
  const content = element(
    "div",
    { className: "scored" },
    paragraph("sentence", before, element("b", { className: "risk" }, shown), after),
    picture(risk, model.average_risk),
    ...groupsOf(risk, points, model).map((words) => paragraph("group", words)),
    ...describeCautions(cautions),
    ...describeContributors(contributors),
    paragraph("hint", "A probability describes a group. It cannot say what this patient needs."),
  );
  // A bare percentage could be taken for the chance of harm, so it is never without its sentence.
  return { status: "Result ready", spoken: `. ${before}${shown}${after}`, content };
}

function groupsOf(risk, points, { score, bands, threshold }) {
  const groups = [];
  if (points !== null) {
    const band = bandOf(score.bands, points);
    groups.push(`Points: ${Number(points.toFixed(2))}${band ? ` (${band.name})` : ""}`);
  }
  if (bands.length) groups.push(`Band: ${bandOf(bands, risk).name}`);
  if (threshold !== null && threshold <= 1) {
    const side = risk >= threshold ? "At or above" : "Below";
    groups.push(`${side} the study’s threshold of ${Number((100 * threshold).toPrecision(3))}%`);
  }
  return groups;
}

/** A hundred dots. Filled and hollow tell the groups apart without colour. */
function picture(risk, average) {
  const { words, drawn } = inHundred(risk);
  const svg = shape("svg", { viewBox: "0 0 100 100", "aria-hidden": true });
  for (let at = 0; at < 100; at += 1) {
    const centre = { cx: 5 + 10 * (at % 10), cy: 5 + 10 * Math.floor(at / 10) };
    const filled = Math.min(drawn - at, 1);
    svg.append(shape("circle", { ...centre, r: 3.8 }));
    if (filled > 0) svg.append(shape("circle", { ...centre, r: radius(filled), class: "filled" }));
  }
  const caption = element("figcaption", {});
  caption.append(paragraph("", element("b", {}, words), " similar patients"));
  if (average !== null) {
    caption.append(paragraph("hint", `The average in the study was ${percent(average)}.`));
  }
  return element("figure", {}, svg, caption);
}

/** Part of a patient is drawn smaller, but never as nobody or as a whole one. */
function radius(share) {
  return share === 1 ? 3.8 : 1 + 1.5 * Math.sqrt(share);
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

function describeCautions(cautions) {
  return Object.entries(cautions)
    .filter(([, answers]) => answers.length)
    .map(([reason, answers]) => {
      const className = reason === "asUnknown" ? "hint" : "caution";
      return paragraph(className, element("b", {}, `${CAUTIONS[reason]}: `), `${names(answers)}.`);
    });
}

function describeContributors(contributors) {
  if (!contributors.length) return [];
  const items = contributors.map((answer) => {
    const bar = element("span", { className: "strength" });
    bar.style.width = `${100 * Math.abs(answer.share / contributors[0].share)}%`;
    const [className, words] = answer.share > 0 ? ["raises", "Raises"] : ["lowers", "Lowers"];
    const direction = element("span", { className: `direction ${className}` }, words, bar);
    return element("li", {}, element("span", {}, finding(answer)), direction);
  });
  return [
    element("h3", {}, "What moved the probability most"),
    element("ul", { className: "contributors" }, ...items),
  ];
}

function names(answers) {
  const labels = answers.map(({ question }) => question.label);
  const more = labels.length - MOST_NAMED;
  return more > 1 ? `${labels.slice(0, MOST_NAMED).join("; ")}; and ${more} more` : labels.join("; ");
}
