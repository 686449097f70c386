// A model file's risk for one patient, as docs/model-file.md defines it. Nothing here touches the page.
//
// A patient is a Map from each input's name to a number, a level, an array of levels, or null.
"use strict";

const LEAF = -1;
const NEAREST = 1e-15; // to a risk of 0 or 1, whose log odds would be infinite

const single = Math.fround;
const expit = (logOdds) => 1 / (1 + Math.exp(-logOdds));
const logit = (risk) => Math.log(risk / (1 - risk));
const bandOf = (bands, value) => bands.findLast((band) => value >= (band.lower ?? -Infinity));

/** Return the `risk`, any `points`, and each input's `contributions` to the log odds. */
function score(model, patient) {
  const values = new Map(model.inputs.map((input) => [input.name, valueOf(input, patient)]));
  const { kind, intercept, slope, bands } = model.score;
  const contributions = new Map(model.inputs.map(({ name }) => [name, 0]));
  const credit = ({ variable }, share) =>
    contributions.set(variable, contributions.get(variable) + share);
  const rescale = (factor) =>
    contributions.forEach((share, name) => contributions.set(name, share * factor));

  const total = (kind === "trees" ? walkTrees : addTerms)(model.score, values, credit);
  let logOdds = kind === "linear" ? intercept + total : total;
  if (kind === "points") {
    logOdds = slope === null ? logit(bandOf(bands, total).risk) : intercept + slope * total;
    rescale(slope ?? 1);
  }
  let risk = kind === "points" && slope === null ? bandOf(bands, total).risk : expit(logOdds);
  if (model.recalibration) {
    risk = recalibrate(model.recalibration, risk);
    logOdds = logit(Math.min(Math.max(risk, NEAREST), 1 - NEAREST));
  }
  if (model.update) {
    rescale(model.update.slope);
    const further = addTerms(model.update, values, credit);
    risk = expit(model.update.intercept + model.update.slope * logOdds + further);
  }
  return { risk, contributions, points: kind === "points" ? total : null };
}

/** Return a number (NaN if missing), or the levels that the input lists and whether any is not. */
function valueOf(input, patient) {
  const given = patient.get(input.name) ?? null;
  if (!input.levels.length) return given ?? (input.blank_means_none ? 0 : NaN);
  const named = [given ?? (input.blank_means_none ? "none" : [])].flat();
  const listed = named.filter((level) => input.levels.includes(level));
  return { listed, unlisted: listed.length < named.length };
}

/** Return a term's value, or NaN where it is absent. `terms` are all those of its sum or trees. */
function termValue(term, value, terms) {
  const when = (holds) => (holds ? 1 : NaN);
  switch (term.kind) {
    case "value":
      return Number.isNaN(value) ? (term.fill ?? NaN) : value;
    case "level":
      return when(term.levels.some((level) => value.listed.includes(level)));
    case "other":
      return when(value.unlisted);
    case "missing":
      return when(isMissing(term.variable, value, terms));
    case "band": {
      const [lower, upper] = [single(term.lower ?? -Infinity), single(term.upper ?? Infinity)];
      const [above, below] = [single(value) >= lower, single(value) < upper];
      return when(lower > upper ? above || below : above && below);
    }
  }
}

function isMissing(name, value, terms) {
  if (typeof value === "number") return Number.isNaN(value);
  const other = (term) => term.variable === name && term.kind === "other";
  return !value.listed.length && !(value.unlisted && terms.some(other));
}

function termValues({ terms }, values) {
  return terms.map((term) => termValue(term, values.get(term.variable), terms));
}

/** XGBoost compares and adds in single precision. Each step is credited to its split (Saabas). */
function walkTrees(trees, values, credit) {
  const row = termValues(trees, values);
  let total = single(trees.intercept);
  for (const { left, term, threshold, missing_left, value } of trees.trees) {
    let node = 0;
    while (left[node] !== LEAF) {
      const x = single(row[term[node]]);
      const goesLeft = Number.isNaN(x) ? missing_left[node] : x < single(threshold[node]);
      const child = goesLeft ? left[node] : left[node] + 1;
      credit(trees.terms[term[node]], single(value[child]) - single(value[node]));
      node = child;
    }
    total = single(total + single(value[node]));
  }
  return total;
}

function addTerms(sum, values, credit) {
  let total = 0;
  termValues(sum, values).forEach((x, at) => {
    total += sum.coefficients[at] * (x || 0);
    credit(sum.terms[at], sum.coefficients[at] * ((x || 0) - (sum.means[at] ?? 0)));
  });
  return total;
}

function recalibrate({ kind, intercept, slope, before, after }, risk) {
  if (kind === "logistic") return expit(intercept + slope * logit(risk));
  const at = before.findLastIndex((point) => point <= risk);
  if (at === before.length - 1) return after[at];
  const along = (risk - before[at]) / (before[at + 1] - before[at]);
  return after[at] + along * (after[at + 1] - after[at]);
}

/** Return the names of the inputs, among those asked for, that count against the model's `max_missing`. */
function missingInputs(model, patient) {
  const terms = [...model.score.terms, ...(model.update?.terms ?? [])];
  return model.inputs
    .filter((input) => patient.has(input.name) && !input.blank_means_none)
    .filter((input) => isMissing(input.name, valueOf(input, patient), terms))
    .map((input) => input.name);
}
