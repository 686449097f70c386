// Numbers as people type them, and as they should read them.
"use strict";

/** Return the number that was typed, or NaN if it could be more than one, or is none. */
function parseNumber(typed, unit) {
  const squeezed = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
  let text = squeezed(typed).replace(/^[−–]/, "-");
  const suffix = squeezed(unit ?? "");
  if (suffix && !/^\d/.test(suffix) && text.endsWith(suffix)) {
    text = text.slice(0, -suffix.length).trim();
  }
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) return NaN; // 1,200 is 1200 or 1.2
  if (/^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(text)) text = text.replaceAll(",", "");
  text = text.replace(/[,·]/, ".");
  return /^[+-]?(\d{1,15}(\.\d*)?|\.\d+)$/.test(text) ? Number(text) : NaN;
}

/** As `parseNumber`, but with a laboratory's "<5" or ">10000" where the model has a rule. */
function parseMeasurement(typed, { unit, below_limit }) {
  const [, sign, rest] = /^\s*([<>]?)(.*)$/s.exec(typed);
  if (sign && !below_limit) return NaN;
  return parseNumber(rest, unit) / (sign === "<" && below_limit === "half" ? 2 : 1);
}

/** Return the minutes since midnight of 9:30, 09.30, 0930 or 9:30 pm, or else NaN. */
function parseTime(typed) {
  const found = /^(\d\d?)[:.h ]?([0-5]\d) ?([ap]m)?$/.exec(typed.normalize("NFKC").trim().toLowerCase());
  if (!found) return NaN;
  const [hour, minute, half] = [Number(found[1]), Number(found[2]), found[3]];
  if (half ? hour < 1 || hour > 12 : hour > 23) return NaN;
  return 60 * (half ? (hour % 12) + (half === "pm" ? 12 : 0) : hour) + minute;
}

function clockTime(minutes) {
  return [Math.floor(minutes / 60), minutes % 60].map((x) => `${x}`.padStart(2, "0")).join(":");
}

/** Never 0% or 100%, and never rounded across one of `limits`, which the page may name. */
function percent(risk, limits = []) {
  if (risk < 0.001) return "less than 0.1%";
  if (risk > 0.99) return "more than 99%";
  const rounded = (digits) => Number(risk.toFixed(digits + 2));
  const crosses = (digits) => limits.some((limit) => risk >= limit !== rounded(digits) >= limit);
  let digits = risk < 0.01 ? 1 : 0;
  while (digits < 3 && crosses(digits)) digits += 1;
  return `${(100 * rounded(digits)).toFixed(digits)}%`;
}

/** Return the words for a risk among 100 patients, and how many of them to draw. */
function inHundred(risk) {
  if (risk < 0.01) return { words: "Fewer than 1 in 100", drawn: 100 * risk };
  if (risk > 0.99) return { words: "More than 99 in 100", drawn: 100 * risk };
  const drawn = Math.round(100 * risk.toFixed(2));
  return { words: `About ${drawn} in 100`, drawn };
}
